import pydoc
import re

import pytest

import runner
from benchmarks.boards import COMMANDS as BOARDS
from runner.config.catalog import Catalog
from runner.config.compose import compose_settings
from runner.config.overrides import Override
from runner.config.settings import PARTS
from runner.config.validation import keys_of
from runner.errors import UserError


def compose(*arguments, config_dir=None):
    return compose_settings([Override.parse(each) for each in arguments], Catalog(config_dir))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.mark.parametrize("name", Catalog().files("experiment"))
@pytest.mark.slow
def test_every_experiment_composes(name):
    settings = compose(f"+experiment={name}")
    assert settings.report.name in (BOARDS if name.startswith("reference") else [name])
    assert settings.experiment.detectors
    assert settings.reading.datasets


def test_all_has_every_bundled_dataset():
    every = compose(f"datasets=[{','.join(Catalog().files('datasets'))}]").reading.datasets
    settings = compose("+experiment=all")
    assert set(settings.reading.datasets) == {name for name, card in every.items() if card.bundled}
    assert len(settings.experiment.detectors) == 13


def test_lists_narrow_extend_and_tune():
    assert list(compose("+experiment=all", "detectors=[pca,lof]").experiment.detectors) == [
        "pca",
        "lof",
    ]
    assert list(compose("detectors=lof", "+detectors=[hbos]").experiment.detectors) == [
        "lof",
        "hbos",
    ]
    assert "hbos" in compose("+experiment=quick", "+detectors=[hbos]").experiment.detectors
    card = compose("++detectors.lof.grid.n_neighbors=[5,20]").experiment.detectors["lof"]
    assert card.combinations() == [{"n_neighbors": 5}, {"n_neighbors": 20}]
    assert (
        len(
            compose("++detectors.iforest.grid.max_features=[1,1.0,1]")
            .experiment.detectors["iforest"]
            .combinations()
        )
        == 2
    )
    assert compose("seeds=3", "contamination=[0.1,0.1,oracle]").experiment.contamination == [
        0.1,
        "oracle",
    ]


def test_a_deselected_card_leaves_no_stub():
    assert list(compose("+experiment=pyod_paper", "detectors=[knn]").experiment.detectors) == [
        "knn"
    ]


def test_collections_and_their_members():
    assert len(compose("+experiment=adbench").reading.datasets) == 47
    cards = compose("+experiment=odds", "datasets=[adbench_glass,glass]").reading.datasets
    assert [card.file or card.bundled for card in cards.values()] == [
        "adbench/14_glass.npz",
        "glass.npz",
    ]


def test_paths_and_labels_are_taken_as_typed():
    settings = compose(
        "data=[mes données (1).csv, 'a,b.csv']", r"out=répertoire/\${x}", "outlier=007", "decimal=,"
    )
    assert settings.reading.data == ["mes données (1).csv", "a,b.csv"]
    assert (settings.report.out, settings.reading.outlier, settings.reading.decimal) == (
        "répertoire/${x}",
        ["007"],
        ",",
    )


@pytest.mark.parametrize("own", ["data=x.csv", "images=photos"])
def test_data_takes_the_place_of_an_experiments_datasets(own):
    assert not compose("+experiment=all", own).reading.datasets
    assert list(compose("+experiment=all", own, "datasets=[wine]").reading.datasets) == ["wine"]


@pytest.mark.parametrize("fault", ["~report", "report=3", "report=null"])
def test_removing_a_name_from_a_faulty_report_section_is_refused(fault):
    with pytest.raises(UserError, match="report"):
        compose("detectors=[knn]", fault, "report.names.wine=null")


def test_a_users_card_replaces_ours(tmp_path):
    write(tmp_path / "detectors/lof.yaml", "\ufefflof:\r\n  target: mine.Détecteur\r\n")
    assert (
        compose("detectors=[lof]", config_dir=tmp_path).experiment.detectors["lof"].target
        == "mine.Détecteur"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("timout=3", "Did you mean 'timeout'?"),
        ("+timout=3", "Did you mean 'timeout'?"),
        ("costs.mis=3", "Did you mean 'miss'?"),
        ("++detectors.lof.gird.k=[1]", "Did you mean 'grid'?"),
        ("detectors.lof.n_neighbors=3", "detectors.lof.params.n_neighbors"),
        ("++detectors.lfo.params.k=1", "'lfo' has no target"),
        ("detectors=[lof,iforrest]", "Did you mean 'iforest'?"),
        ("detectors=[LOF]", "Did you mean 'lof'?"),
        ("datasets=[glas]", "Did you mean 'glass'?"),
        ("datasets=[mine.csv]", "data=mine.csv"),
        ("+experiment=quik", "Did you mean 'quick'?"),
        ("protocol=novely", "Did you mean 'novelty'?"),
        ("scaler=standrad", "Did you mean 'standard'?"),
        ("contamination=10", "0.05 means 5%"),
        ("contamination=[0]", "greater than 0"),
        ("outlier_rate=[natve]", "'native'"),
        ("seeds=[]", "at least one"),
        ("seeds=[-1]", "seeds=-1"),
        ("seeds=0,1", "seeds=[0,1]"),
        ("seeds=[0,", "brackets"),
        ("jobs=0", "jobs=0"),
        ("quick", "key=value"),
        ("costs.miss=10", "costs.false_alarm"),
        ("baseline=hbos", "not among"),
        ("metrics=[roc_uac]", "Did you mean 'roc_auc'?"),
        ("corruptions.irrelevant_features=0.6", "less than or equal to 0.5"),
        ("metrics=[]", "at least one"),
        ("metrics=[flagged_share]", "cannot rank"),
        ("tuning_metric=f1", "no threshold"),
        ("anomaly_types=[local] scaling.rows=[100]", "one study"),
    ],
)
def test_a_mistake_gets_its_fix(arguments, message):
    with pytest.raises(UserError, match=re.escape(message)):
        compose(*arguments.split())


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("detectors/mine.yaml", "target: a.B", "must start with the card's name"),
        ("detectors/mine.yaml", "mine:\n  target: [", "not valid YAML"),
        ("detectors/mine.yaml", "", "key: value"),
        ("detectors/mine.yaml", "mine:\n  taget: a.B", "Did you mean 'target'?"),
        ("detectors/mine.yaml", "mine:\n  params: {k: 1}", "has no target"),
        ("detectors/mine.yml", "mine:\n  target: a.B", "only .yaml"),
        ("experiment/all.yaml", "seeds: [1]", "name of a built-in"),
        ("experiment/mine.yaml", "# @package _global_\nsedes: [1]", "Did you mean 'seeds'?"),
        ("experiment/mine.yaml", "# @package _global_\nverify: a", "verify= is no setting"),
        ("experiment/mine.yaml", "seeds: [1]", "@package _global_"),
        ("experiment/mine.yaml", "# @package _global_\ndetectors: [lof]", "override /detectors"),
        (
            "experiment/mine.yaml",
            "# @package _global_\ndefaults:\n  - override /detectors: [loff]",
            "Did you mean 'lof'?",
        ),
    ],
)
def test_a_bad_config_file_is_named(tmp_path, file, text, message):
    write(tmp_path / file, text)
    group, name = file.partition(".")[0].split("/")
    with pytest.raises(UserError, match=re.escape(message)):
        compose(f"{group}={name}", config_dir=tmp_path)


def test_changed_replaces_a_value_and_refuses_a_mistyped_key():
    settings = compose()
    changed = settings.changed(seeds=[7], out="there")
    assert (changed.experiment.seeds, changed.report.out) == ([7], "there")
    assert settings.report.out is None
    with pytest.raises(KeyError, match="sedes"):
        settings.changed(out="there", sedes=[7])


def test_python_help_shows_the_public_calls():
    text = pydoc.plain(pydoc.render_doc(runner))
    assert [name for name in runner.__all__ if f" {name}(" not in text] == []


def test_help_teaches_every_key(run):
    text = run("--help").stdout
    assert [key for key in keys_of(*PARTS.values()) if f"\n{key}:" not in text] == []


@pytest.mark.parametrize(
    ("topic", "entry"),
    [
        ("detectors", "iforest"),
        ("datasets", "adbench_cardio"),
        ("experiments", "quick"),
        ("protocols", "novelty"),
        ("metrics", "rank_power"),
    ],
)
def test_listing(run, topic, entry):
    assert re.search(rf"^ *{entry} +\w", run(f"list={topic}").stdout, re.MULTILINE)


def test_every_metric_card_of_a_file_is_listed_even_if_faulty(run, tmp_path):
    cards = "mine: {target: a.b, nmae: Mine}\nother: {target: a.c}"
    write(tmp_path / "my_conf/metrics/ours.yaml", cards)
    listing = run("--config-dir", "my_conf", "list=metrics").stdout
    assert "mine: a.b" in listing
    assert "other: a.c" in listing
