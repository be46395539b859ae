"""What the reports of earlier releases lack, rebuilt from what they hold.

All but the last three functions are for format 1, which has no scores.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from runner.config.cards import DatasetCard, DetectorCard, ReadOptions
from runner.config.catalog import Catalog
from runner.config.settings import Settings
from runner.config.tuning import rank_column
from runner.file_names import file_names
from runner.metrics.metric import metrics_of
from runner.metrics.thresholds import TrueShare
from runner.protocols.splitters import load_protocol
from runner.results.manifest import Description, Manifest
from runner.results.model import SCORES_PROTOCOL, Origin, Published, Results, guess_column
from runner.results.records import read_records
from runner.results.remeasuring import with_guesses
from runner.status import Remark
from runner.studies.study import StudyOutline, load_study

Read = Callable[[str], bytes]

_CARD_OF_SPLIT = {"adbench": "adbench_paper"}
_MOVED_TARGETS = {
    "runner.fitting.kde.LeaveOneOutKDE": "runner.detectors.methods.kde.LeaveOneOutKDE"
}
_LATER_METRICS = ("partial_auc", "fpr_at_95_recall")
# The notes that only the run could know of. All others are made from the results.
_RUN_NOTES = ("Left out, being absent", "The parameter contamination", "No least-cost threshold")
_REMARK_BY_FIRST_WORDS = {
    "only one class": Remark.ONE_CLASS.value,
    "constant score": Remark.CONSTANT_SCORES.value,
    "only two value": Remark.FLAGS_NOT_SCORES.value,
}


def config_of(manifest: Manifest) -> dict[str, Any]:
    """Translate the config, which named a protocol by a word and had no cards for `data=`."""
    config = {
        key: value for key, value in manifest.config.items() if key not in ("study", "metrics")
    }
    protocol = dict(config["protocol"])
    split = protocol.pop("split")
    target = Catalog().card("protocol", _CARD_OF_SPLIT.get(split, split))["target"]
    options = {key: config[key] for key in ReadOptions.model_fields if key in config}
    cards = {} if config["offline"] is True else dict(config["datasets"])
    for name, entry in manifest.datasets.items():
        card = config["datasets"].get(name, {})
        if "file" in entry and config["scores"] is None:
            card = options | {"path": entry["file"]} | card
        cards[name] = DatasetCard(**card).model_dump(exclude_defaults=True)
    detectors = {
        name: card | {"target": _MOVED_TARGETS.get(card["target"], card["target"])}
        for name, card in config["detectors"].items()
    }
    protocol["target"] = target
    if config["report"]["decimals"] == 3:  # the default, which now follows report.percent
        config["report"] = config["report"] | {"decimals": None}
    return config | {"protocol": protocol, "datasets": cards, "detectors": detectors}


def as_run(settings: Settings, read: Read) -> Settings:
    """Replace the default detectors and protocol, which a run with `scores=` listed unused."""
    if settings.reading.scores is None:
        return settings
    names = read_records(read("tables/confusion.csv"), ["detector"])["detector"].unique()
    methods = {name: DetectorCard(target="") for name in names}
    return settings.changed(detectors=methods, protocol=SCORES_PROTOCOL, seeds=[0])


def description_of(manifest: Manifest, settings: Settings, read: Read) -> Description:
    """Rebuild the description. Format 1 had only built-in parts, so no user's code is loaded."""
    experiment = settings.experiment
    protocols = [load_protocol(experiment.protocol)]
    study = load_study(experiment.study) if experiment.study else None
    if study:
        protocols = [study.protocol(each, protocols[0]) for each in study.conditions()]
    summaries = {protocol.card.name: protocol.card.summary for protocol in protocols}
    cards = metrics_of(experiment).cards
    return Description(
        protocols=summaries,
        metrics={name: card for name, card in cards.items() if name not in _LATER_METRICS},
        origins=[Origin("", manifest.versions, manifest.processor, machine="")],
        study=study.outline() if study else None,
        published=_published(manifest, settings, read),
        notes=_notes(manifest, read),
    )


def dataset_entries(manifest: Manifest, read: Read) -> dict[str, dict[str, Any]]:
    texts = ["dataset", "label", "separating_features", "notes", "source", "recipe", "citation"]
    table = read_records(read("tables/datasets.csv"), texts).set_index("dataset")
    entries = {}
    for name, entry in manifest.datasets.items():
        row = table.loc[name]
        entries[name] = entry | {
            "name": name,
            "label": row["label"],
            "notes": list(filter(None, [row["notes"]])),
            "separating_features": list(filter(None, row["separating_features"].split("; "))),
            "collection": manifest.config["datasets"].get(name, {}).get("collection"),
            **{key: row[key] or None for key in ("source", "recipe", "citation")},
        }
    return entries


def with_details(results: Results) -> pd.DataFrame:
    frame = results.frame
    counted = (frame["tp"] + frame["fn"]).astype(float)
    outliers = counted.groupby([frame[c] for c in results.split_columns], dropna=False).transform(
        "max"
    )
    # Where every detector failed on a split, the dataset's share of outliers has to do.
    shares = frame["dataset"].map({n: p.outliers / p.rows for n, p in results.datasets.items()})
    outliers = outliers.fillna(np.ceil(shares * frame["n_test"])).astype(int)
    frame = frame.assign(
        flagged_share=(frame["tp"] + frame["fp"]).astype(float) / frame["n_test"],
        fit=frame.groupby(results.fit_columns, dropna=False).ngroup(),
        n_outliers=outliers,
        origin=0,
        **dict.fromkeys(["split", "warnings", "traceback"], ""),
    )
    metrics = metrics_of(results.experiment).by_name
    frame = with_later_details(results, frame)
    for name in results.metrics:
        frame = with_guesses(frame, metrics[name], results.experiment)
    return frame


def _published(manifest: Manifest, settings: Settings, read: Read) -> list[Published]:
    paths = [PureWindowsPath(file) for file in settings.report.compare_to]
    stems = file_names(path.stem for path in paths)
    names = {stems[path.stem]: path.name for path in paths}
    tables = []
    for file in manifest.files:
        if match := re.fullmatch(r"tables/published/(.+)_cells\.csv", file):
            cells = read_records(read(file), ["dataset", "detector"])
            values = {
                detector: dict(zip(part["dataset"], part["published"], strict=True))
                for detector, part in cells.groupby("detector")
            }
            name = names.get(match[1], f"{match[1]}.csv")
            tables.append(Published(name, cells["metric"].iloc[0], values))
    return tables


def _notes(manifest: Manifest, read: Read) -> list[str]:
    lines = read("README.md").decode().splitlines()
    notes = [re.sub(r"\\(.)", r"\1", line[2:]) for line in lines if line.startswith("- ")]
    return [note for note in notes if note.startswith(_RUN_NOTES)]


def with_later_details(results: Results, frame: pd.DataFrame) -> pd.DataFrame:
    """Add the details that releases before 0.3.0 did not save."""
    if "remark" in frame:
        return frame
    shares = {name: each.outliers / each.rows for name, each in results.datasets.items()}
    rate = pd.to_numeric(frame["outlier_rate"], errors="coerce")
    share = rate.fillna(frame["dataset"].map(shares))
    if (flagged := guess_column("flagged_share")) in frame:  # which has the exact share
        share = frame[flagged].where(frame["contamination"] == TrueShare.label).fillna(share)
    remark = frame["message"].str[:14].map(_REMARK_BY_FIRST_WORDS).fillna("")
    return frame.assign(split_outlier_share=share, remark=remark)


def versioned_sources(sources: dict[str, str]) -> dict[str, str]:
    """Call our own files version 1 where a release before 0.3.0 gave their checksums."""
    return {
        file.replace("runner/fitting/", "runner/detectors/methods/"): (
            "version 1" if file.startswith("runner/") and not at.startswith("version") else at
        )
        for file, at in sources.items()
    }


def with_descriptions(study: StudyOutline, settings: Settings) -> StudyOutline:
    """Add what a built-in study did to the data, which release 0.2.0 did not record."""
    card = settings.experiment.study
    if study.methods_text or card is None or not Catalog().has_target("study", card.target):
        return study
    today = load_study(card).outline()
    return replace(study, caption_text=today.caption_text, methods_text=today.methods_text)


def without_old_choices(results: Results) -> Results:
    """Drop the ranks by which narrowed results of release 0.3.0 chose on all other sources.

    A single source keeps them: it has no other half, and no test that they could mislead.
    """
    frame, old = results.frame, "rank_elsewhere_"
    names = {name: rank_column(name.removeprefix(old)) for name in frame if name.startswith(old)}
    if len({each.source or name for name, each in results.datasets.items()}) > 1:
        return replace(results, frame=frame.drop(columns=list(names)))
    return replace(results, frame=frame.rename(columns=names))
