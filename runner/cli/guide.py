"""The text of `--help` and `list=`."""

import json
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from runner.config.catalog import Catalog, read_yaml, target_of
from runner.config.locations import RESOURCES, board_parts
from runner.errors import UserError, did_you_mean
from runner.wording import counted

_EXAMPLES = """\
outlierbench compares outlier detectors across datasets, and writes tables, plots
and one HTML page into reports/.

Start with the bundled data:
  python -m runner +experiment=quick          a first look, in seconds
  python -m runner +experiment=all            13 detectors on every bundled dataset

Develop your method, and then rank it among the shipped baselines. Only yours is fitted:
  python -m runner results=dev --config-dir my_conf detectors=[mine]
  python -m runner results=oddbench_tuned --config-dir my_conf detectors=[mine]

Choose your own detectors, data or results:
  python -m runner detectors=[iforest,lof] datasets=[glass,wine] contamination=[0.05,0.1]
  python -m runner data=payments.csv label=status outlier=fraud
  python -m runner --config-dir my_conf detectors=[mine,iforest] datasets=[glass]
  python -m runner -m +experiment=quick protocol=holdout,novelty
  python -m runner scores=their_scores.csv label=y
  python -m runner results=[reports/mine,from_coauthor] metrics=[pr_auc,roc_auc]
  python -m runner side_by_side=[adbench_novelty,adbench_holdout]
  python -m runner verify=reports/all

List the choices:
  python -m runner list=detectors   or datasets, experiments, protocols, metrics, studies, results

In zsh, quote an argument that has brackets: 'detectors=[iforest,lof]'."""

_FLAGS = """\
Flags:
  -m, --multirun     one run and report for each value of key=a,b,c, range(1,5) or glob(*)
  --config-dir DIR   your own detectors/, datasets/, metrics/, protocol/, study/ and experiment/
  --cfg job          print the settings and run nothing; -p KEY prints only that key
  --version          print the version

Keys, with their defaults. Change a card with ++detectors.lof.grid.n_neighbors=[5,20].
A value may refer to others, as in 'out=runs/${protocol.name}/${now:%Y-%m-%d}'.

protocol: holdout       # or transductive, novelty, cv, group, time; given if data has a split"""


def help_text(*, full: bool) -> str:
    if not full:
        return f"{_EXAMPLES}\nEvery key and its default: python -m runner --help"
    config = (RESOURCES / "conf" / "config.yaml").read_text(encoding="utf-8")
    keys = config[config.index("\n#") :].rstrip()
    return f"{_EXAMPLES}\n\n{_FLAGS}\n{keys}"


def listing(topic: str, catalog: Catalog) -> str:
    if topic not in _TOPICS:
        raise UserError(f"There is no list '{topic}'. {did_you_mean(topic, _TOPICS)}")
    rows_of, advice = _TOPICS[topic]
    rows = list(rows_of(catalog))
    width = max((len(name) for name, _ in rows), default=0)
    return "\n".join([*(f"{name:<{width}}  {about}" for name, about in rows), "", advice])


Rows = Iterator[tuple[str, str]]
_SCORING = {
    "batch": "scores depend on the other scored rows",
    "ignores_training": "ignores its training rows",
}


def _detectors(catalog: Catalog) -> Rows:
    for name, path in catalog.files("detectors").items():
        card = _card_in(path)
        remarks = [_headline(path) or target_of(card)]
        if card.get("scoring") in _SCORING:
            remarks.append(_SCORING[card["scoring"]])
        remarks += [f"{key}={card[key]}" for key in ("max_rows", "max_features") if key in card]
        yield name, "; ".join(remarks)


def _datasets(catalog: Catalog) -> Rows:
    collections = []
    for name, path in catalog.files("datasets").items():
        card = _card_in(path)
        if members := catalog.members(name):
            collections.append((name, f"collection: the {len(members)} below, downloaded once"))
            collections += [(f"  {member}", _counts(card)) for member, card in members.items()]
        elif selection := card.get("selection"):
            collections.append((name, f"selection: {len(selection)} of a collection's members"))
        else:
            yield name, f"{_counts(card)}, bundled" if "bundled" in card else _counts(card)
    yield from collections


def _card_in(path: Path) -> dict[str, Any]:
    card = read_yaml(path).get(path.stem)
    return card if isinstance(card, dict) else {}


def _counts(card: dict[str, object]) -> str:
    counts = [f"{card[key]} {key}" for key in ("rows", "features", "outliers") if key in card]
    return ", ".join(counts) or str(card.get("path", ""))


def _headlines(group: str, catalog: Catalog) -> Rows:
    return ((name, _headline(path)) for name, path in catalog.files(group).items())


def _metrics(catalog: Catalog) -> Rows:
    files = catalog.files("metrics")
    for stem in dict.fromkeys([*Catalog().metric_cards(), *files]):  # ours in their columns' order
        for name, card in read_yaml(files[stem]).items():
            card = card if isinstance(card, dict) else {}
            yield name, f"{card.get('name') or name}: {card.get('meaning') or target_of(card)}"


def _results(catalog: Catalog) -> Rows:
    for name, folder in catalog.shipped_results().items():
        parts = board_parts(folder)
        with tarfile.open(next(iter(parts.values()))) as archive:
            config = json.load(archive.extractfile("manifest.json"))["config"]  # type: ignore[arg-type]
        sizes = len(parts), len(config["datasets"]), len(config["seeds"])
        counts = map(counted, sizes, ("detector", "dataset", "seed"))
        yield name, f"{', '.join(counts)}, protocol {config['protocol']['name']}"


def _headline(path: Path) -> str:
    """Return the first comment of a config file."""
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    comments = (line[2:] for line in lines if line.startswith("# ") and "@package" not in line)
    return next(comments, "").removesuffix(".")


_TOPICS: dict[str, tuple[Callable[[Catalog], Rows], str]] = {
    "detectors": (_detectors, "Choose with detectors=[iforest,lof]."),
    "datasets": (_datasets, "Choose with datasets=[glass,wine], or bring a file with data=FILE."),
    "experiments": (partial(_headlines, "experiment"), "Run one with +experiment=quick."),
    "protocols": (partial(_headlines, "protocol"), "Choose with protocol=novelty."),
    "results": (_results, "Open these, or any report folder, with results=NAME."),
    "studies": (partial(_headlines, "study"), "Run one with study=scaling."),
    "metrics": (_metrics, "Choose the headline ones with metrics=[roc_auc,precision_at_n]."),
}
