"""Narrowing results, and joining those of several runs where they are comparable."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from runner.config.axes import SHARE_COLUMNS
from runner.config.cards import OBJECT_PREFIX
from runner.config.experiment import ExperimentSettings
from runner.config.tuning import rank_column
from runner.errors import UserError
from runner.metrics.metric import TEXT_CHECKSUM_LENGTH
from runner.results.model import ROWS_CHECKSUM_LENGTH, Results, is_detail, numbers_first
from runner.wording import listed

# The settings that choose rows of results.csv, and the column that each is in.
COLUMN_OF_KEY = {"seeds": "seed"} | {column: column for column in SHARE_COLUMNS}
_TOLERANCE = 1e-9
_RENAME = "Give one of them another name"
_TUNED_ANEW = (
    "Some grids ran on only these datasets and seeds, so all are tuned on these alone. The saved "
    "detectors may therefore have other settings than in the whole of their results."
)


def narrowed(results: Results, column: str, values: Collection[Any]) -> Results:
    """Keep the rows that have one of these values in the column."""
    frame = results.frame[results.frame[column].isin(values)].reset_index(drop=True)
    fits, datasets, detectors = (set(frame[name]) for name in ("fit", "dataset", "detector"))
    reading = results.settings.reading
    timings = results.timings[results.timings["fit"].isin(fits)].reset_index(drop=True)
    unmeasured = [name for name in results.measurements if timings[name].isna().all()]
    return replace(
        results,
        settings=results.settings.changed(
            datasets={name: card for name, card in reading.datasets.items() if name in datasets},
            detectors={name: card for name, card in results.detectors.items() if name in detectors},
        ),
        frame=frame,
        timings=timings.drop(columns=unmeasured),
        datasets={name: each for name, each in results.datasets.items() if name in datasets},
        scores=results.scores.narrowed(fits),
        surfaces=[surface for surface in results.surfaces if surface.detector in detectors],
    )


def joined(parts: Sequence[Results]) -> Results:
    """Join the parts as if they were one run, with the settings of the first."""
    results = parts[0]
    for at, part in enumerate(parts[1:], 1):
        try:
            results = _joined_pair(results, part)
        except UserError:
            for earlier in parts[:at]:  # so that the message names the two that differ
                _joined_pair(earlier, part)
            raise
    if gap := _first_gap(results):
        raise _refusal(parts, gap)
    return results


def deciding_settings(experiment: ExperimentSettings) -> dict[str, Any]:
    """Return the settings that two runs must share for their rows to be comparable."""
    keys = {"scaler", "max_rows", "duplicates", "top_n", "costs", "threshold_rules", "study"}
    if experiment.tuning_mode.needs_validation_rows:
        keys |= {"tuning", "tuning_metric", "validation_size"}
    if experiment.labelled and experiment.costs:  # which also sets rows aside
        keys.add("validation_size")
    protocol = experiment.protocol.model_dump(exclude={"name"})
    if not experiment.protocol.target.startswith(OBJECT_PREFIX):  # an object is known only by that
        del protocol["description"]
    return (
        {"protocol": experiment.protocol.name, "labelled": bool(experiment.labelled)}
        | {f"protocol.{key}": value for key, value in protocol.items()}
        | experiment.model_dump(include=keys)
    )


def check_joinable(first: Results, second: Results) -> None:
    """Refuse results that differ in settings, data, splits or metrics. This needs no fit."""
    for differences in (_other_settings, _other_splits, _other_metrics):
        for difference in differences(first, second):
            raise _refusal([first, second], difference)


def _joined_pair(first: Results, second: Results) -> Results:
    check_joinable(first, second)
    first, second = _on_one_tuning_basis(first, second)
    offset = int(first.frame["fit"].max()) + 1
    later = second.frame.assign(
        fit=second.frame["fit"] + offset, origin=second.frame["origin"] + len(first.origins)
    )
    keys = [*first.fit_columns, "contamination"]
    both = first.frame.merge(later, on=keys, suffixes=("", " again"))
    for difference in _other_repeats(both, first, second):
        raise _refusal([first, second], difference)

    # A fit that both hold keeps its first number, and gains what only the second part has of it.
    first_number = dict(zip(both["fit again"], both["fit"], strict=True))
    later["fit"] = [first_number.get(fit, fit) for fit in later["fit"]]
    columns = max(first.frame.columns, later.columns, key=lambda c: sum(~c.map(is_detail)))
    frame = pd.concat([first.frame, later]).groupby(keys, dropna=False, as_index=False).first()
    frame = frame[[*columns, *frame.columns.difference(columns, sort=False)]]
    timings = second.timings.assign(fit=second.timings["fit"] + offset)
    timings = pd.concat([first.timings, timings[~timings["fit"].isin(first_number)]])
    scores = first.scores.joined(second.scores, lambda f: first_number.get(f + offset, f + offset))

    levels = {
        key: list(
            dict.fromkeys([*getattr(first.experiment, key), *getattr(second.experiment, key)])
        )
        for key in COLUMN_OF_KEY
    }
    # A folder without grids has no say in how they count.
    with_grids = next((part for part in (first, second) if part.tuned_detectors), first)
    settings = first.settings.changed(
        detectors=_first_wins(first.detectors, second.detectors),
        datasets=_first_wins(first.settings.reading.datasets, second.settings.reading.datasets),
        embedders=_first_wins(first.settings.reading.embedders, second.settings.reading.embedders),
        embedder=first.settings.reading.embedder or second.settings.reading.embedder,
        **levels,
        **with_grids.experiment.model_dump(include={"search", "tuning", "tuning_metric"}),
    )
    metrics = _first_wins(first.metrics, second.metrics)
    surfaces = [{(s.illustration, s.detector): s for s in p.surfaces} for p in (first, second)]
    return replace(
        first,
        settings=settings,
        frame=sorted_rows(frame, first.fit_columns),
        timings=timings.sort_values(first.fit_columns, ignore_index=True),
        datasets=_first_wins(first.datasets, second.datasets),
        metrics=dict(sorted(metrics.items(), key=lambda item: item[1].place)),
        origins=[*first.origins, *second.origins],
        scores=scores,
        surfaces=list(_first_wins(*surfaces).values()),
        notes=list(dict.fromkeys([*first.notes, *second.notes])),
        default_points=_first_wins(first.default_points, second.default_points),
        default_params=_first_wins(first.default_params, second.default_params),
        tuning_basis=with_grids.tuning_basis,
        detector_sources=_first_wins(first.detector_sources, second.detector_sources),
    )


def _on_one_tuning_basis(first: Results, second: Results) -> tuple[Results, Results]:
    """Give up the choices that narrowing kept, unless both parts' grids had the same datasets."""
    ranks = [set(part.frame.filter(like=rank_column(""))) for part in (first, second)]
    if not (first.tuned_detectors and second.tuned_detectors and any(ranks)):
        return first, second
    basis = first.tuning_basis if first.tuning_basis == second.tuning_basis else None
    kept = ranks[0] & ranks[1] if basis else set()
    notes = [_TUNED_ANEW] if first.experiment.tuning_mode.fewest_sources > 1 and not basis else []
    first, second = (
        replace(
            part,
            frame=part.frame.drop(columns=list(own - kept)),
            notes=[*part.notes, *notes],
            tuning_basis=basis,
        )
        for part, own in zip((first, second), ranks, strict=True)
    )
    return first, second


def _first_wins(first: dict[Any, Any], second: dict[Any, Any]) -> dict[Any, Any]:
    return first | {key: value for key, value in second.items() if key not in first}


def sorted_rows(frame: pd.DataFrame, fit_columns: list[str]) -> pd.DataFrame:
    place = {
        rule: at for at, rule in enumerate(sorted({*frame["contamination"]}, key=numbers_first))
    }
    frame = frame.sort_values("contamination", key=lambda rules: rules.map(place), kind="stable")
    return frame.sort_values(fit_columns, kind="stable", ignore_index=True)


def _other_metrics(first: Results, second: Results) -> Iterator[str]:
    meaning = {"target", "needs", "higher_is_better", "checksum"}
    for name in first.metrics.keys() & second.metrics.keys():
        a, b = (part.metrics[name].model_dump(include=meaning) for part in (first, second))
        if a != b or len(a["checksum"]) == TEXT_CHECKSUM_LENGTH:
            yield (
                f"the metric '{name}' is not known to be the same function in each. Add it to "
                "metrics=, which measures it anew from saved scores, or rename it"
            )


def _other_settings(first: Results, second: Results) -> Iterator[str]:
    ours, theirs = deciding_settings(first.experiment), deciding_settings(second.experiment)
    for key in ours | theirs:
        if ours.get(key) != theirs.get(key):
            a, b = (each.get(key, "not set") for each in (ours, theirs))
            yield f"{key} is {a} in the first, and {b} in the second"
    models = [part.settings.reading.embedders for part in (first, second)]
    chosen = [part.settings.reading.embedder for part in (first, second)]
    differ = any(models[0][name] != models[1][name] for name in models[0].keys() & models[1].keys())
    if differ or (all(models) and (chosen[0] or [*models[0]]) != (chosen[1] or [*models[1]])):
        yield "they have other embedders, or other revisions of one"
    if first.varied_columns != second.varied_columns:
        yield "only one of them compares embedders"
    for name in first.datasets.keys() & second.datasets.keys():
        if first.datasets[name].checksum != second.datasets[name].checksum:
            yield f"the dataset '{name}' has another checksum in each"
        if len({part.datasets[name].pools_rare_categories for part in (first, second)}) > 1:
            yield (
                f"releases before 0.4.0 encoded the categories of '{name}' otherwise. Fit the "
                "earlier detectors again"
            )
    for name in first.detectors.keys() & second.detectors.keys():
        a, b = first.detectors[name], second.detectors[name]
        if a.target != b.target or first.grid_points[name] != second.grid_points[name]:
            yield f"the detector '{name}' has another target or other parameters in each. {_RENAME}"
        for key in ("command", "convention", "needs_labels", "threshold_folds"):
            if getattr(a, key) != getattr(b, key):
                yield f"the detector '{name}' has another {key} in each. {_RENAME}"


def _other_splits(first: Results, second: Results) -> Iterator[str]:
    """Describe splits that differ, and those of which an earlier release recorded too little."""
    keys, facts = first.split_columns, ["n_train", "n_test", "split"]
    a, b = (part.frame.drop_duplicates(keys)[[*keys, *facts]] for part in (first, second))
    experiment = first.experiment
    has_own_study = experiment.study and not experiment.study.target.startswith("runner.")
    for row in a.merge(b, on=keys, suffixes=("", "_again")).itertuples():
        # Each release has recorded the checksum of the one before, and more after it.
        shorter, longer = sorted((row.split, row.split_again), key=len)
        where = f"'{row.dataset}' at seed {row.seed}"
        sizes = (row.n_train, row.n_test), (row.n_train_again, row.n_test_again)
        is_sampled = first.datasets[row.dataset].rows > (experiment.max_rows or inf)
        if sizes[0] != sizes[1] or not longer.startswith(shorter[:ROWS_CHECKSUM_LENGTH]):
            yield f"'{row.dataset}' is split otherwise at seed {row.seed}"
        elif not longer.startswith(shorter):
            yield f"the study's data or the revealed labels differ for {where}"
        elif has_own_study and len(shorter) == ROWS_CHECKSUM_LENGTH:
            yield (
                f"release 0.2.0 did not record what the study made of {where}. Fit its detectors "
                "again"
            )
        elif is_sampled and longer and not shorter:
            yield (
                f"release 0.1.0 may have drawn another sample of {where}. Fit its detectors "
                "again, or leave the sampled datasets out with datasets="
            )


def _other_repeats(both: pd.DataFrame, first: Results, second: Results) -> Iterator[str]:
    """Describe detectors that have different results, or ran different code, in the two parts."""
    for column in ("status", *(name for name in first.metrics if name in second.metrics)):
        a, b = both[column], both[f"{column} again"]
        differs = (
            a != b if column == "status" else (a - b).abs() > _TOLERANCE * np.maximum(1, a.abs())
        )
        if differs.any():
            row = both[differs].iloc[0]
            yield (
                f"the detector '{row['detector']}' has two results on '{row['dataset']}' at seed "
                f"{row['seed']}: its {column} is {row[column]} and {row[f'{column} again']}. "
                f"{_RENAME}"
            )
    repeated = both["detector"].value_counts()
    for name, count in second.frame["detector"].value_counts().items():
        a, b = (part.detector_sources.get(name, {}) for part in (first, second))
        # A module may be imported on some data only. An object is recorded on all, or is unknown.
        parts = a.keys() & b.keys() | {part for part in a | b if part.startswith(OBJECT_PREFIX)}
        is_other = name in first.detectors and any(a.get(part) != b.get(part) for part in parts)
        if is_other and repeated.get(name, 0) < count:
            yield f"the detector '{name}' was run from other code in each. {_RENAME}"


def _first_gap(results: Results) -> str | None:
    """Describe a dataset, seed or scenario that one detector lacks and another has."""
    frame, keys = results.frame, [*results.split_columns, "contamination"]
    present = frame.groupby(keys, dropna=False)["detector"].transform("nunique")
    if (lacking := frame[present < len(results.detectors)]).empty:
        return None
    row = lacking.iloc[0]
    others = lacking[(lacking[keys] == row[keys]).all(axis="columns")]["detector"]
    detector = next(name for name in results.detectors if name not in set(others))
    own = frame[frame["detector"] == detector]
    for key, column in ({"datasets": "dataset"} | COLUMN_OF_KEY).items():
        if column in frame and row[column] not in set(own[column]):
            shared = set.intersection(*frame.groupby("detector")[column].agg(set))
            fix = f"Narrow them to what they share: {key}=[{','.join(map(str, sorted(shared)))}]"
            return (
                f"'{detector}' has none for the {column} {row[column]}, and '{row['detector']}' "
                f"has. {fix if shared else f'They share no {column}'}"
            )
    return f"'{detector}' has none for {', '.join(f'{key}={row[key]}' for key in keys)}"


def _refusal(parts: Sequence[Results], difference: str) -> UserError:
    folders = [
        name for each in parts if each.origins[0].name for name in each.settings.reading.results
    ]
    if all(each.origins[0].name for each in parts):
        difference += f". To compare them unjoined, use side_by_side=[{','.join(folders)}]"
    else:
        folders.append("this run")
    return UserError(f"Cannot join the results of {listed(folders)}: {difference}.")
