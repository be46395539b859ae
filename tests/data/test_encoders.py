"""Each kind of model, tiny and with random weights, against its own output."""

import sqlite3
from contextlib import closing
from hashlib import sha256
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

from runner import UserError, load
from runner.config.cards import ReadOptions
from runner.config.settings import EmbedderCard
from runner.data.embedding.embedder import Embedder
from runner.data.embedding.snapshots import snapshot_of
from runner.data.images import image_checksums, read_image_folder
from runner.data.profile import dataset_checksum

TEXT = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
VIT = TEXT | {"image_size": 32, "patch_size": 8}
BOTH = {"text_config": TEXT, "vision_config": VIT}
SWIN = {"image_size": 32, "embed_dim": 8, "depths": [1], "num_heads": [2], "window_size": 4}
STAGES = {"hidden_sizes": [8], "depths": [1], "num_stages": 1}
CONFIGS = {
    **dict.fromkeys(["vit", "deit", "dinov2", "dinov2_with_registers", "vit_msn"], VIT),
    **dict.fromkeys(["vit_mae", "ijepa", "beit", "siglip_vision_model"], VIT),
    **dict.fromkeys(["resnet", "convnext"], STAGES),
    **dict.fromkeys(["clip", "siglip"], BOTH),
    "swin": SWIN,
    "poolformer": STAGES | {"num_encoder_blocks": 1},
}
KNN = ["images=photos", "inlier=good", "embedder=model", "detectors=[knn]", "seeds=[0]"]


@pytest.fixture
def transformers(need):
    need(find_spec("transformers") and find_spec("torch"), "the extra 'embeddings'")
    import transformers

    transformers.set_seed(0)
    return transformers


@pytest.fixture
def saved_model(transformers, tmp_path):
    def save(kind, **options):
        config = transformers.AutoConfig.for_model(kind, **CONFIGS.get(kind, TEXT))
        model = transformers.AutoModel.from_config(config, **options)
        model.save_pretrained(tmp_path / "model")
        if kind in CONFIGS:
            processor = transformers.ViTImageProcessorPil(size={"height": 32, "width": 32})
            processor.save_pretrained(tmp_path / "model")
        return model.eval().requires_grad_(False)

    return save


def embedder(folder, pooling=None):
    card = EmbedderCard(model=str(folder / "model"), pooling=pooling)
    return Embedder(snapshot_of(card, offline=True), folder, "cpu")


def vector_and_pixels(folder, pooling=None, size=32):
    import torch

    values = np.random.default_rng(0).integers(256, size=(size, size, 3), dtype=np.uint8)
    Image.fromarray(values).save(path := folder / "image.png")
    X, _ = embedder(folder, pooling).vectors([str(path)], ["key"])
    return X[0], torch.tensor(values / 127.5 - 1).float().permute(2, 0, 1)[None]


def class_token(model, pixels):
    return model(pixels).last_hidden_state[:, 0]


def pooled(model, pixels):
    return model(pixels).pooler_output


def channel_means(model, pixels):
    return model(pixels).last_hidden_state.mean((2, 3))


def projected(model, pixels):
    return model.visual_projection(pooled(model.vision_model, pixels))


@pytest.mark.parametrize(
    ("kind", "pooling", "own"),
    [
        *((kind, None, class_token) for kind in ("vit", "deit", "vit_msn")),
        *((kind, None, pooled) for kind in ("dinov2", "dinov2_with_registers", "beit", "swin")),
        *((kind, None, pooled) for kind in ("convnext", "siglip_vision_model")),
        *((kind, None, channel_means) for kind in ("resnet", "poolformer")),
        ("clip", None, projected),
        ("siglip", None, lambda model, pixels: pooled(model.vision_model, pixels)),
        ("beit", "first_token", class_token),
        ("ijepa", "mean", lambda model, pixels: model(pixels).last_hidden_state.mean(1)),
    ],
)
@pytest.mark.slow
def test_an_image_gets_the_models_own_vector(saved_model, tmp_path, kind, pooling, own):
    model = saved_model(kind)
    vector, pixels = vector_and_pixels(tmp_path, pooling)
    assert vector == pytest.approx(own(model, pixels)[0].numpy(), rel=1e-3, abs=1e-6)


def test_vit_needs_no_pooler(saved_model, tmp_path):
    model = saved_model("vit", add_pooling_layer=False)
    vector, pixels = vector_and_pixels(tmp_path)
    assert vector == pytest.approx(class_token(model, pixels)[0].numpy(), abs=1e-5)


def test_images_that_the_model_leaves_unequal_in_size_are_embedded(saved_model, tmp_path):
    saved_model("resnet")
    config = tmp_path / "model/preprocessor_config.json"
    config.write_text(config.read_text().replace('"do_resize": true', '"do_resize": false'))
    alone, _ = vector_and_pixels(tmp_path, size=48)
    Image.new("L", (32, 32)).save(tmp_path / "small.png")
    paths = [str(tmp_path / name) for name in ("image.png", "small.png")]
    assert embedder(tmp_path).vectors(paths, paths)[0][0] == pytest.approx(alone)


@pytest.mark.parametrize(
    ("kind", "options", "pooling", "cause"),
    [
        ("vit_mae", {}, None, "another vector each time"),
        ("vit_mae", {}, "mean", "another vector each time"),
        ("ijepa", {}, None, "no pooled output"),
        ("beit", {"add_pooling_layer": False}, None, "lack the weights"),
        ("swin", {}, "first_token", "no class token"),
    ],
)
def test_an_image_model_without_a_sound_vector_is_refused(
    saved_model, tmp_path, kind, options, pooling, cause
):
    saved_model(kind, **options)
    with pytest.raises(UserError, match=f"{tmp_path.name}.*{cause}"):
        vector_and_pixels(tmp_path, pooling)


@pytest.mark.parametrize("kind", ["bert", "roberta", "t5", "llama"])
def test_a_text_model_without_a_vocabulary_is_refused_even_if_cached(saved_model, tmp_path, kind):
    saved_model(kind)
    (tmp_path / "embeddings").mkdir()
    with closing(sqlite3.connect(embedder(tmp_path)._cache)) as cache:
        cache.execute("CREATE TABLE items (key PRIMARY KEY, vector, is_cut)")
        cache.execute("INSERT INTO items VALUES ('key', ?, 0)", [bytes(32)])
        cache.commit()
        for _ in range(2):
            with pytest.raises(UserError, match="needs tokenizer files"):
                embedder(tmp_path).vectors(["some words"], ["key"])
        assert cache.execute("SELECT count(*) FROM items").fetchone() == (1,)


def test_a_model_is_not_loaded_for_cached_vectors(saved_model, tmp_path, monkeypatch):
    saved_model("vit")
    vector, _ = vector_and_pixels(tmp_path)
    monkeypatch.delattr(Embedder, "_encoder")
    assert (vector_and_pixels(tmp_path)[0] == vector).all()


def save_photos(folder, offset, dtype):
    for number in range(16):
        path = folder / "photos" / ("hot" if number < 3 else "good") / f"{number:02}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        values = offset + np.random.default_rng(number).integers(20, size=(32, 32))
        Image.fromarray((values + 100 * (number < 3)).astype(dtype)).save(path)


@pytest.mark.parametrize(
    ("kind", "dtype", "was_right"),
    [
        *((kind, np.uint8, True) for kind in ("resnet", "dinov2", "vit")),
        ("swin", np.uint8, False),
        ("vit", np.uint16, False),
    ],
)
@pytest.mark.slow
def test_only_data_that_was_embedded_rightly_keeps_the_checksum_of_release_0_3(
    saved_model, run, tmp_path, kind, dtype, was_right
):
    saved_model(kind)
    save_photos(tmp_path, 0, dtype)
    assert run(*KNN, "protocol=transductive").code == 0
    dataset = read_image_folder(tmp_path / "photos", "photos", ReadOptions(inlier=["good"]))
    files = image_checksums([tmp_path / "photos" / file for file in dataset.set_aside["file"]])
    inputs = [files, [f"{embedder(tmp_path).snapshot.card.revision} None"]]
    earlier = sha256(repr([dataset_checksum(dataset), inputs]).encode()).hexdigest()
    assert (earlier in (tmp_path / "report/manifest.json").read_text()) == was_right


def test_a_file_is_embedded_again_under_another_mapping(saved_model, run, tmp_path):
    saved_model("vit")
    save_photos(tmp_path, 51_200, np.uint16)
    done = run(*KNN, "protocol=transductive")
    assert "stretched from 51,200 to 51,319" in " ".join(done.stdout.split())
    assert list(load("report").frame.roc_auc) == [1]
    Image.fromarray(np.full((32, 32), 51_400, np.uint16)).save("photos/hot/hotter.png")
    assert run(*KNN, "protocol=transductive", out="again").code == 0
    with closing(sqlite3.connect(*(tmp_path / "store/embeddings").iterdir())) as cache:
        assert cache.execute("SELECT count(*) FROM items").fetchone() == (16 + 17,)
