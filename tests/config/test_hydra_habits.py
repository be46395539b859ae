"""What a user of Hydra would type either works or is refused by name."""

import re
import shlex
from pathlib import Path

import pytest
import yaml
from hydra import compose, initialize
from hydra.core.config_store import ConfigStore
from hydra.core.utils import JobRuntime
from hydra.version import getbase
from omegaconf import OmegaConf

from runner.cli import main
from runner.config.catalog import Catalog
from runner.config.compose import composed_config, merged, settings_of
from runner.config.overrides import Override
from runner.config.sweeps import compose_jobs
from runner.errors import UserError

MINE = "+experiment=mine"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    path = Path("mes réglages (l'été)", f"{name}.yaml")
    path.parent.mkdir(parents=True, exist_ok=True)
    header = "# @package _global_\n" if name.startswith("experiment") else ""
    path.write_text(header + text, encoding="utf-8")


def catalog():
    return Catalog(next(Path().glob("mes *"), None))


def commands(*arguments):
    overrides = [Override.parse(each) for each in arguments if each != "-m"]
    return [job.command for job in compose_jobs(overrides, catalog(), multirun="-m" in arguments)]


def jobs(*arguments):
    return [command.settings for command in commands(*arguments)]


def one(*arguments):
    [settings] = jobs(*arguments)
    return settings


def folders(*arguments):
    return [job.report.out or f"reports/{job.report.name}" for job in jobs(*arguments)]


def test_typed_values_are_interpolated(monkeypatch):
    for name, value in {"ROOT": "/données", "TASK": "3", "SPLIT": "cv"}.items():
        monkeypatch.setenv(name, value)
    settings = one(
        "+experiment=quick",
        "scaler=robust",
        "protocol=${oc.env:SPLIT}",
        "out='é/${name}/${scaler}/${hydra:runtime.choices.protocol}/${label}/${now:%Y}'",
        "store=${hydra:runtime.output_dir}/${hydra:job.name}",
        "label=007",
        "data=[${oc.env:ROOT}/a (1).csv,${oc.env:UNSET_HERE,b}.csv]",
        "seeds=${oc.env:TASK}",
        "detectors.lof.params.n_neighbors=${oc.decode:${oc.env:TASK}}",
    )
    assert re.fullmatch(r"é/quick/robust/cv/007/\d{4}", settings.report.out)
    assert settings.execution.store == f"{settings.report.out}/quick"
    assert settings.reading.data == ["/données/a (1).csv", "b.csv"]
    assert settings.experiment.seeds == [3]
    assert settings.experiment.detectors["lof"].params == {"n_neighbors": 3}


def test_a_files_interpolation_sees_typed_values_and_keywords():
    write("experiment/mine", "out: runs/${scaler}-${label}-${protocol.name}")
    assert folders(MINE, "label=y", "test_data=b.csv") == ["runs/standard-y-given"]

    config, own = composed_config([Override.parse(MINE)], catalog()), object()
    keywords = {"scaler": "none", "label": "y", "store": "${out}/s"}
    keywords["detectors"] = {"lof": {"params": {"metric": own}}}
    settings = settings_of(merged(config, keywords), keywords, catalog())
    assert settings.execution.store == "runs/none-y-holdout/s"
    assert settings.experiment.detectors["lof"].params["metric"] is own
    with pytest.raises(UserError, match="for the command line"):
        settings_of(config, ["hydra.run.dir"], catalog())


@pytest.mark.parametrize(
    ("argument", "values"),
    [
        ("name=choice(a,é)", ["a", "é"]),
        ("name=sort(b,'é,')", ["b", "é,"]),
        ("name=range(1,3)", ["1", "2"]),
        ("name=${oc.env:UNSET_HERE,a},b", ["a", "b"]),
        ("outlier=choice(007,1.50,[a,b])", [["007"], ["1.50"], ["a", "b"]]),
        ("drop=[x[1],l'été],c", [["x[1]", "l'été"], ["c"]]),
        ("data=glob(*.csv,exclude=b*)", [["a (1).csv"], ["é,.csv"]]),
        ("decimal=,", [","]),
        ("study=null", [None]),
        ("seeds=range(2)", [[0], [1]]),
        ("seeds=[0,1],[2]", [[0, 1], [2]]),
    ],
)
@pytest.mark.slow
def test_sweeps_over_keys(argument, values):
    for name in ("a (1).csv", "b.csv", "é,.csv"):
        Path(name).touch()
    key = argument.partition("=")[0]
    assert [job.as_config()[key] for job in jobs("-m", argument)] == values


def test_sweeps_over_groups():
    every = Override.parse("protocol=glob(*)").choices(Catalog())
    assert [each.text for each in every] == list(Catalog().files("protocol"))
    write("detectors/lofé", "lofé: {target: a.B}")
    swept = jobs("-m", "detectors=glob(lof*)", "datasets=glob(odds_v*,exclude=*s)")
    assert [list(job.experiment.detectors) for job in swept] == [["lof"], ["lofé"]]
    assert len(jobs("-m", "detectors=choice([lof,knn],lofé)")) == 2


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("hydra.run.dir=é/${scaler}", "é/standard"),
        ("hydra.job.name=x hydra.job.chdir=False hydra/job_logging=none", "reports/x"),
        ("-m seeds=0,1", "reports/run-seeds-0 reports/run-seeds-1"),
        ("-m seeds=0,1 out=o/${scaler}", "o/standard/seeds-0 o/standard/seeds-1"),
        ("-m scaler=none,robust out=o/${scaler}", "o/none o/robust"),
        ("-m seeds=0,0 out=o", "o/0-seeds-0 o/1-seeds-0"),
        ("hydra.mode=MULTIRUN seeds=4,5 hydra.sweep.dir=o", "o/0 o/1"),
        ("-m hydra.sweeper.params={seeds:'4,5'} out=o", "o/seeds-4 o/seeds-5"),
        ("-m +hydra.sweeper.params.seeds='4,5' out=o", "o/seeds-4 o/seeds-5"),
        (
            "-m data=../a,b hydra.sweep.subdir=${hydra.job.override_dirname}",
            "reports/run/data=.._a reports/run/data=b",
        ),
    ],
)
@pytest.mark.slow
def test_where_reports_go(arguments, expected):
    assert folders(*arguments.split()) == expected.split()


def test_a_sweep_has_one_now():
    swept = folders("-m", "seeds=0,1", "hydra.sweep.dir=${now:%S.%f}")
    assert Path(swept[0]).parent == Path(swept[1]).parent


def test_a_hydra_block_places_and_sweeps():
    block = """
hydra:
  output_subdir: null
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}
  sweep:
    dir: many
    subdir: ${scaler}-${protocol.name}
  sweeper:
    params:
      scaler: none,robust
      protocol: choice(cv)
"""
    write("experiment/paper/one", f"defaults:\n  - override /hydra/job_logging: none\n{block}")
    assert folders("+experiment=paper/one")[0].startswith("outputs/2")
    assert folders("+experiment=paper/one", "out=o") == ["o"]
    assert folders("-m", "+experiment=paper/one", "scaler=minmax") == ["many/minmax-cv"]
    write("experiment/mine", f"{block}  mode: MULTIRUN")
    assert folders(MINE) == ["many/none-cv", "many/robust-cv"]
    with pytest.raises(UserError, match="MULTIRUN"):
        composed_config([Override.parse(MINE)], catalog())


def test_jobs_over_saved_results_know_what_was_chosen():
    first, _ = commands(
        "-m", "results=r", "alpha=0.05,0.1", "datasets=[theirs]", "hydra.sweep.dir=o"
    )
    assert first.chosen == {
        "results": ["r"],
        "alpha": 0.05,
        "datasets": {"theirs": {}},
        "out": "o/0",
    }


def test_names_are_typed_freely():
    settings = one(
        "report.names={wine:Vin rosé, 'a:b': 'x, y', 007:1.50, glass:G}",
        "+report.names.adbench_satimage-2=Satimage (2)",
        "report.names.données v1.2=Données",
        "~report.names.glass",
        "detectors.lof.name=Détecteur",
    )
    assert settings.report.options.names == {
        "wine": "Vin rosé",
        "a:b": "x, y",
        "007": "1.50",
        "adbench_satimage-2": "Satimage (2)",
        "données v1.2": "Données",
    }
    assert settings.experiment.detectors["lof"].name == "Détecteur"
    assert one("label=range(km)", "missing=???").reading.label == "range(km)"


def test_hydras_target_takes_the_arguments_beside_it():
    write(
        "detectors/mine",
        """mine:
  _target_: a.Ensemble
  name: Mine
  size: 3
  members: [{_target_: a.Member, k: 5}]
  grid: {base: [{_target_: a.Base}]}""",
    )
    write("protocol/mine", "_target_: a.Splitter\nn_splits: 3\ncolumn: site")
    write("metrics/mine", "mine: {_target_: a.metric}")
    write("study/mine", "_target_: a.Study\nlevels: [1]")
    groups = [f"{group}=mine" for group in ("detectors", "protocol", "metrics", "study")]
    experiment = one(*groups, "detectors.mine.size=4").experiment
    card = experiment.detectors["mine"]
    assert (card.target, card.name) == ("a.Ensemble", "Mine")
    assert card.combinations() == [
        {
            "size": 4,
            "members": [{"target": "a.Member", "params": {"k": 5}}],
            "base": {"target": "a.Base"},
        }
    ]
    assert (experiment.protocol.params, experiment.protocol.column) == ({"n_splits": 3}, "site")
    assert experiment.study.params == {"levels": [1]}
    assert experiment.metrics["mine"] == catalog().metric_cards()["mine"]
    assert catalog().has_target("protocol", "a.Splitter")


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("experiment", "hydra: {job: {chdir: true}}", "hydra.job.chdir is not supported"),
        ("experiment", "hydra: {callbacks: {a: {_target_: b}}}", "hydra.callbacks.a._target_ is"),
        ("experiment", "hydra: {launcher: {n_jobs: 2}}", "jobs=N"),
        ("experiment", "hydra: {rnu: {dir: x}}", "'rnu'"),
        ("experiment", "defaults: [override /hydra/launcher: joblib]", "engine=dask"),
        ("detectors", "mine: {target: a.B, params: {k: '???'}}", "params.k is left open"),
        ("detectors", "mine: {_target_: a.B, max_features: 1}", "under `params:`"),
        ("detectors", "mine: {_target_: a.B, _partial_: true}", "_partial_ is not supported"),
        ("detectors", "mine: {_target_: a.B, k: 1, params: {k: 2}}", "in one place"),
        ("protocol", "_target_: a.B\ntest_size: 0.2", "under `params:`"),
        ("protocol", "split: holdout", "`target: runner.protocols.drawn.Holdout`"),
        ("protocol", "split: adbench", "`target: runner.protocols.papers.ADBenchPaper`"),
    ],
)
def test_a_file_is_refused_by_name(file, text, message):
    write(f"{file}/mine", text)
    with pytest.raises(UserError, match=re.escape(message)):
        one(f"{file}=mine")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("hydra/launcher=joblib", "jobs=N, and on a cluster with engine=dask"),
        ("hydra.searchpath=[x]", "--config-dir"),
        ("hydra.run.dri=x", "hydra.run.dri is not supported"),
        ("hydra.run.dir=a out=b", "Give one"),
        ("hydra.sweep.dir=a", "Add -m"),
        ("-m hydra.run.dir=a", "set hydra.sweep.dir"),
        ("-m seeds=0,1 hydra.sweep.subdir=same", "one folder"),
        ("name=choice(a,b)", "add -m"),
        ("-m alpha=interval(0,1)", "choice() or range()"),
        ("-m scaler=glob(*)", "cards or files"),
        ("-m protocol=glob(x*)", "no value"),
        ("out=${scalr}", "Did you mean 'scaler'?"),
        ("out=${oc.env:UNSET_HERE}", "UNSET_HERE"),
        ("out=${hydra:job.nmu}", "hydra.job.nmu has no value"),
        ("out=runs/${protocol}", "${protocol.name}"),
        ("out=${out}", "Cannot fill in"),
        ("out=a${b", "Cannot fill in"),
        ("report.names=wine", "{wine:Wine"),
        ("protocol@x=cv", "@package"),
        ("--config-name x", "--config-name is not supported"),
        ("--info", "--info is not supported"),
        ("--cfg hydra", "Write --cfg job"),
        ("--resolve seeds=1", "Add --cfg job"),
    ],
)
@pytest.mark.slow
def test_a_command_is_refused_by_name(command, message, capsys):
    assert main(shlex.split(command)) == 2
    assert message in capsys.readouterr().err


def test_cfg_shows_what_would_run(capsys):
    assert main(["--cfg", "job", "--resolve", "--run", "out=runs/${scaler}"]) == 0
    assert yaml.safe_load(capsys.readouterr().out)["out"] == "runs/standard"
    assert main(["-c", "job", "-p", "protocol.name", "protocol=cv"]) == 0
    assert capsys.readouterr().out == "cv\n"


def test_a_callers_own_hydra_app_is_left_alone(monkeypatch):
    store = ConfigStore.instance()
    monkeypatch.setattr(store, "repo", dict(store.repo))
    store.store(name="config", node={"theirs": "${now:x}"})
    with initialize(config_path=None, job_name="theirs", version_base="1.2"):
        OmegaConf.register_new_resolver("now", lambda _: "their now", replace=True)
        try:
            assert folders("datasets=[odds_wbc]", "out=${now:x}") == ["x"]
            assert compose("config").theirs == "their now"
        finally:
            OmegaConf.clear_resolver("now")
        assert (JobRuntime().get("name"), str(getbase())) == ("theirs", "1.2")
        assert "datasets" not in store.repo


def test_help_lists_and_typos_need_no_numpy(spawn):
    script = (
        "import sys; from runner.cli import main;"
        "[main([each]) for each in ('--help', 'list=datasets', 'timout=3', 'lof.k=3')];"
        "print('imported:', sys.modules.keys() & {'numpy', 'pandas'})"
    )
    root = Path(__file__).parents[2]
    assert "imported: set()" in spawn("-c", script, cwd=root).communicate()[0]


def test_a_command_that_only_prints_starts_no_process(monkeypatch):
    started = []
    monkeypatch.setattr("runner.cli.warm_up", lambda: started.append(command))
    for command in ("", "--help", "--version", "list=metrics", "--cfg job seeds=[1]", "timout=3"):
        main(command.split())
    assert started == ["timout=3"]
