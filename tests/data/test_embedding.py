"""Text and images, with the smallest models on a few dozen items."""

import json
import shutil
import sqlite3
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from runner import UserError, benchmark, load
from runner.config.cards import ReadOptions
from runner.config.settings import EmbedderCard
from runner.data.embedding.embedder import Embedder
from runner.data.embedding.snapshots import _default_prompt, snapshot_of
from runner.data.images import image_checksums, opened_as_rgb, read_image_folder

MINILM = EmbedderCard(model="sentence-transformers/all-MiniLM-L6-v2")
INLIERS = [
    f"Invoice {number} is attached, and is due in {number % 5} weeks" for number in range(30)
]
OUTLIERS = ["The volcano erupted at dawn", "My cat sleeps all day", "Goal! " * 400, ""]
LABELS = [0] * 30 + [1] * 4
KNN = ["detectors=[knn]", "protocol=transductive", "seeds=[0]"]


@pytest.fixture
def minilm(need):
    need(find_spec("transformers") and find_spec("torch"), "the extra 'embeddings'")
    try:
        return snapshot_of(MINILM, offline=False)
    except UserError as error:
        need(False, str(error))


def test_vectors_are_the_models_own_and_are_made_once(minilm, tmp_path, monkeypatch):
    import transformers

    texts = [*INLIERS[:2], *OUTLIERS]
    X, cut = Embedder(minilm, tmp_path, "cpu").vectors(texts, texts)
    model = transformers.AutoModel.from_pretrained(minilm.folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(minilm.folder)
    for text, vector in zip(texts, X, strict=True):
        tokens = tokenizer(text, truncation=True, max_length=256, return_tensors="pt")
        mean = model(**tokens).last_hidden_state[0].mean(0).detach().numpy()
        assert vector == pytest.approx(mean / np.linalg.norm(mean), abs=1e-5)
    assert cut == 1

    again, asked = Embedder(minilm, tmp_path, "cpu"), []
    encode = again._encoder.encode
    monkeypatch.setattr(
        again._encoder, "encode", lambda batch: asked.extend(batch) or encode(batch)
    )
    more = [*texts, "new", "new"]
    assert (again.vectors(more, more)[0][:6] == X).all()
    assert asked == ["new"]


@pytest.mark.slow
def test_texts_go_from_a_file_to_one_comparison_of_embedders(minilm, run, tmp_path):
    table = pd.DataFrame({"body": INLIERS + OUTLIERS, "size": 1.5, "label": LABELS})
    table.to_csv("mail.csv", index=False)
    assert "text=[body]" in run("data=mail.csv", *KNN).stderr
    (tmp_path / "conf/embedders").mkdir(parents=True)
    card = f"first: {{model: {minilm.folder}, pooling: first_token}}"
    (tmp_path / "conf/embedders/first.yaml").write_text(card)
    embedders = ["--config-dir", "conf", "embedder=[minilm,first]", "offline=true"]
    done = run("data=mail.csv", "text=[body]", *embedders, *KNN)
    assert done.code == 0, done.stderr
    assert done.results.set_index("embedder").roc_auc["minilm"] == 1
    for told in ("385 features", "empty in 1 of the rows", "1 of the texts cut"):
        assert told in " ".join(done.stdout.split())

    saved = load("report")
    assert set(saved.table("embedders").index) == {"minilm", "first"}
    assert set(saved.scores("mail", "knn", embedder="minilm").nlargest(4, "score").row) == {
        30,
        31,
        32,
        33,
    }
    manifest = json.loads((done.out / "manifest.json").read_text())
    assert manifest["config"]["embedders"]["minilm"]["revision"] == minilm.folder.name
    assert minilm.folder.name[:7] in (done.out / "methods_appendix.tex").read_text()
    assert not any(
        b"volcano" in path.read_bytes() for path in done.out.rglob("*") if path.is_file()
    )
    assert run("verify=report", "jobs=1").code == 3
    assert run("verify=report", "jobs=1", "trust_code=true", "offline=true").code == 0


def test_a_prompt_starts_each_text_and_is_the_cards_or_else_the_models(minilm, tmp_path):
    def vector(model, text, **card):
        snapshot = snapshot_of(EmbedderCard(model=str(model), **card), offline=True)
        return Embedder(snapshot, tmp_path, "cpu").vectors([text], [text])[0][0]

    prompted = shutil.copytree(minilm.folder, tmp_path / "prompted")
    config = {"prompts": {"ask": "query: ", "tell": "passage: "}, "default_prompt_name": "ask"}
    (prompted / "config_sentence_transformers.json").write_text(json.dumps(config))
    plain, expected = (vector(minilm.folder, text) for text in ("rain", "query: rain"))
    assert vector(minilm.folder, "rain", prompt="query: ") == pytest.approx(expected)
    assert vector(prompted, "rain") == pytest.approx(expected)
    assert vector(prompted, "rain", prompt="") == pytest.approx(plain)
    assert expected != pytest.approx(plain, abs=0.01)
    models = (
        "intfloat/e5-small-v2",
        "intfloat/multilingual-e5-base",
        "intfloat/e5-mistral-7b-instruct",
    )
    assert [_default_prompt(minilm.folder, name) for name in models] == ["query: ", "query: ", ""]


@pytest.mark.slow
def test_lists_of_texts_and_of_image_paths_from_python(minilm, tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(16)]
    for number, path in enumerate(paths):
        noise = np.random.default_rng(number).integers(256, size=(40, 40), dtype=np.uint8)
        Image.fromarray(noise if number < 3 else noise // 32).save(path)
    texts = pd.Series([*INLIERS, *OUTLIERS[:3], None], dtype="string")
    datasets = {"mail": (texts, np.c_[LABELS]), "photos": (paths, np.arange(16) < 3)}
    settings = {"protocol": "transductive", "seeds": 0, "jobs": 1, "store": tmp_path}
    benchmark("knn", datasets, out=tmp_path / "report", report={"figures": False}, **settings)
    saved = load(tmp_path / "report")
    assert list(saved.frame.roc_auc) == [1, 1]
    assert list(saved.scores("photos", "knn").file) == list(map(str, paths))
    caches = [sqlite3.connect(path) for path in (tmp_path / "embeddings").iterdir()]
    assert {each.execute("SELECT count(*) FROM items").fetchone()[0] for each in caches} == {16, 34}


@pytest.mark.parametrize(
    ("model", "message"), [("nobody/absent", "has not been downloaded"), (".", "no .safetensors")]
)
def test_a_model_that_cannot_be_used_is_named(minilm, tmp_path, monkeypatch, model, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        snapshot_of(EmbedderCard(model=model), offline=True)


def test_without_the_extra_the_install_command_is_given(monkeypatch):
    monkeypatch.setattr("runner.data.embedding.snapshots.find_spec", lambda name: None)
    with pytest.raises(UserError, match=r'pip install "\.\[embeddings\]"'):
        snapshot_of(MINILM, offline=True)


def test_a_folder_is_read_as_mvtec_lays_it_out(tmp_path):
    images = ["train/good/a.PNG", "train/good/deeper/b.png", "test/good/c.png", "test/bent/d"]
    for name in [*images, "ground_truth/bent/d_mask.png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8)).save(tmp_path / name, "png")
    for stray in ("readme.txt", "test/good/Thumbs.db", "test/good/._c.png"):
        (tmp_path / stray).write_text("no image")
    dataset = read_image_folder(tmp_path, "parts", ReadOptions(inlier=["good"]))
    rows = zip(dataset.set_aside["file"], dataset.y, dataset.is_test, strict=True)
    assert {file: (y, is_test) for file, y, is_test in rows} == {
        file: ("bent" in file, "test" in file) for file in images
    }
    assert "3 files passed over" in dataset.notes[-1]
    with pytest.raises(UserError, match="inlier="):
        read_image_folder(tmp_path, "parts", ReadOptions())


def test_every_kind_of_image_looks_as_it_does_in_a_viewer(tmp_path):
    grey = np.full((4, 6), 255, dtype=np.uint8)
    grey[:, :2] = 100
    image, turned = Image.fromarray(grey), Image.Exif()
    turned[0x0112] = 6  # to be shown a quarter turn clockwise
    image.rotate(90, expand=True).save(tmp_path / "turned.png", exif=turned)
    image.convert("CMYK").save(tmp_path / "cmyk.tif")
    image.convert("P").save(tmp_path / "palette.gif")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    alpha = np.where(grey == 255, 0, 255).astype(np.uint8)
    Image.fromarray(np.dstack([grey % 255] * 3 + [alpha])).save(tmp_path / "transparent.png")
    for path in tmp_path.iterdir():
        assert (np.asarray(opened_as_rgb(path)) == grey[..., None]).all(), path.name


def test_a_broken_or_oversized_image_is_named(tmp_path):
    (tmp_path / "text.jpg").write_text("no image")
    Image.new("1", (10_000, 9_000)).save(tmp_path / "huge.png")
    Image.new("L", (1, 500)).save(tmp_path / "thin.png")
    for path in list(tmp_path.iterdir()):
        with pytest.raises(UserError, match=path.name):
            image_checksums([path])
    Image.effect_noise((64, 64), 50).save(cut := tmp_path / "cut.png")
    cut.write_bytes(cut.read_bytes()[:-500])
    with pytest.raises(UserError, match=r"cut\.png"):
        opened_as_rgb(cut)
