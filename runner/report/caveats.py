"""The notes of a report: what a reader must be told before trusting its numbers."""

from collections.abc import Iterator
from itertools import compress

import pandas as pd

from runner.analysis.agreement import agreements
from runner.analysis.curves import SavedCurves
from runner.analysis.findings import far_below_chance
from runner.analysis.grid_points import case_columns, chooses_points
from runner.config.cards import OBJECT_PREFIX
from runner.errors import did_you_mean
from runner.report.developing import design_set_note
from runner.report.evidence import power_caveat
from runner.report.phrases import sentence
from runner.report.references import broken_entry_notes
from runner.report.tables.replication import agreement_sentence
from runner.report.view import ReportView
from runner.results.saving import MOST_SAVED_SCORES, has_too_many_scores
from runner.status import Remark, Status
from runner.versions import numerical_versions
from runner.wording import counted, listed

_NOTABLE_OVERLAP = 0.05


def notes(view: ReportView) -> list[str]:
    found = [
        *_unused_names(view),
        *view.results.notes,
        *_left_out(view),
        *_undefined(view),
        *_remarks_on_fits(view),
        *_reversed_columns(view),
        *_absent_scores(view),
        *_other_origins(view),
        *_mixed_versions(view),
        *_oracle_f1(view),
        design_set_note(view),
        *_leaks(view),
        *_unchosen(view),
        power_caveat(view, view.analysis.widest_verdict),
        *(agreement_sentence(view, each) for each in agreements(view.analysis) if each.cells.empty),
        *broken_entry_notes(view.results),
    ]
    return [sentence(note) for note in dict.fromkeys(found) if note]


def _unused_names(view: ReportView) -> Iterator[str]:
    whole = view.analysis.whole
    nameable = [*whole.detectors, *whole.datasets, *whole.metrics]
    for key, name in view.options.names.items():
        if key not in nameable:
            yield (
                f"report.names has '{key}', which is no detector, dataset or metric of this run. "
                f"{did_you_mean(key, nameable)}"
            )
        elif any(shown.get(key, name) != name for shown in (view.names, view.names.datasets)):
            yield f"report.names: '{key}' is not shown as '{name}', as another has that name too"


def _left_out(view: ReportView) -> Iterator[str]:
    """Note each scenario, or each threshold rule, in which some splits could not be run."""
    scenarios, usual = view.analysis.scenarios, view.analysis.headline.contamination
    for scenario, own in scenarios.items():
        rows = own.left_out
        if scenario.contamination == usual:
            levels, already_noted = view.captions.levels(scenario, "contamination"), 0
        else:
            levels = view.captions.levels(scenario)
            already_noted = len(scenarios.get(scenario.at(usual), own).left_out)
        if len(rows) > already_noted:
            splits = len(rows.drop_duplicates(["dataset", "seed", "fold"]))
            datasets = view.names.of_datasets(rows["dataset"].unique(), 5)
            yield (
                f"{counted(splits, 'split')} of {datasets} at {', '.join(levels)} "
                f"could not be run and count for no detector: {_commonest(rows['message'])}"
            )


def _undefined(view: ReportView) -> Iterator[str]:
    rows = view.analysis.headline_rows.rows
    rows = rows[(rows["status"] == Status.OK) & rows["roc_auc"].isna()]
    for message, same in rows.groupby("message", dropna=False):
        detectors = listed(view.names[key] for key in same["detector"].unique())
        yield (
            f"Ranking metrics are n/a for {detectors} in {counted(len(same), 'result')} on "
            f"{view.names.of_datasets(same['dataset'].unique(), 5)}: {message}"
        )


def _remarks_on_fits(view: ReportView) -> Iterator[str]:
    frame = view.results.frame
    constant = frame[frame["remark"] == Remark.CONSTANT_SCORES].drop_duplicates("fit")
    for detector, datasets in constant.groupby("detector")["dataset"]:
        yield (
            f"{view.names[detector]} gave every scored row the same score in "
            f"{counted(len(datasets), 'fit')} on {view.names.of_datasets(datasets.unique(), 5)}, "
            "which counts as a result: ROC-AUC 0.5"
        )
    fpr = view.analysis.matrix("fpr")
    places = [
        f"{view.names[detector]} on {view.names.of_datasets(compress(fpr.datasets, column), 4)}"
        for detector, column in zip(view.names, fpr.overflags.T, strict=True)
        if column.any()
    ]
    if places:
        yield f"Far more inliers were flagged than was asked for by {'; '.join(places)}"
    if len(warned := frame[frame["warnings"] != ""].groupby("detector")["fit"].nunique()):
        counts = [f"{view.names[key]} ({counted(fits, 'fit')})" for key, fits in warned.items()]
        yield f"Warnings were given by {listed(counts)}; the table of warnings has them"


def _reversed_columns(view: ReportView) -> Iterator[str]:
    for row in () if view.analysis.is_fitted else far_below_chance(view.analysis).itertuples():
        yield (
            f"{view.names[row.detector]} is far below chance, at ROC-AUC {row.roc_auc:.3f}. A "
            "higher score must mean more outlying: if its scores run the other way, negate them"
        )


def _absent_scores(view: ReportView) -> Iterator[str]:
    results = view.results
    ran = results.frame[(results.frame["status"] == Status.OK) & results.frame["roc_auc"].notna()]
    unsaved = ran[~ran["fit"].isin(list(results.scores))]
    lacking = [view.names.title(m) for m in view.analysis.metrics if unsaved[m].isna().all()]
    if without_curves := SavedCurves(view.analysis).unsaved:
        yield (
            f"Neither scores nor curves were saved for {view.names.of(without_curves)}, so none "
            "are drawn"
        )
    if lacking and not unsaved.empty:
        yield (
            f"The scores of {counted(unsaved['fit'].nunique(), 'fit')} of "
            f"{listed(view.names[key] for key in unsaved['detector'].unique())} were not saved, so "
            f"they have no {listed(lacking, last='or')}"
        )
    for metric in view.analysis.metrics:
        has_none = ran.drop(unsaved.index).groupby("detector")[metric].count() == 0
        if has_none.any():
            names = listed(view.names[key] for key in has_none.index[has_none])
            yield f"{view.names.title(metric)} is undefined for {names}, or this run lacks its card"
        having = ran["detector"].isin(ran.dropna(subset=metric)["detector"].unique())
        if gaps := len(ran[having & ran[metric].isna()].drop_duplicates(results.split_columns)):
            yield (
                f"Some detector has no {view.names.title(metric)} on {counted(gaps, 'split')}, "
                "which the "
                "means and tests of that metric leave out for all detectors"
            )
    if view.options.scores and has_too_many_scores(view.analysis.whole):
        yield f"scores/ is left out, as there are over {MOST_SAVED_SCORES:,} scores"


def _other_origins(view: ReportView) -> Iterator[str]:
    results = view.results
    if not results.settings.reading.results:
        return
    by_origin = results.detectors_by_origin()
    origins = [origin for origin, _ in by_origin]
    by_run: dict[str, dict[str, None]] = {}  # a board has an origin for each of its parts
    for origin, keys in by_origin:
        run = f"the saved run '{origin.name}'" if origin.name else "this run"
        by_run.setdefault(run, {}).update(dict.fromkeys(keys))
    parts = [f"{view.names.of(keys, 4)} from {run}" for run, keys in by_run.items()]
    yield f"Results were taken for {'; for '.join(parts)}. The table of origins has the versions"
    versions = pd.DataFrame([origin.stated_versions for origin in origins])
    if differing := [name for name in versions if versions[name].nunique() > 1]:
        shown = [f"{name} ({', '.join(versions[name].dropna().unique())})" for name in differing]
        yield f"Those runs had different versions of {listed(shown)}"
    if all(origin.name for origin in origins):  # nothing was fitted here
        yield _other_versions_installed(versions)


def _mixed_versions(view: ReportView) -> Iterator[str]:
    """Name each module or class of which the detectors ran more than one version."""
    users: dict[str, dict[str, list[str]]] = {}  # by file or class, and then by checksum
    for detector, shown in view.names.items():
        for name, checksum in view.results.detector_sources.get(detector, {}).items():
            if not name.startswith(OBJECT_PREFIX):  # which covers its parameters too
                users.setdefault(name, {}).setdefault(checksum, []).append(shown)
    for name, versions in users.items():
        if len(versions) > 1:
            groups = "; another for ".join(map(listed, versions.values()))
            yield f"The detectors came from different versions of {name}: one for {groups}"


def _other_versions_installed(used: pd.DataFrame) -> str:
    differing = [
        f"{name} {here} (saved: {listed(saved)})"
        for name, here in numerical_versions().items()
        if name in used
        and (saved := [each for each in used[name].dropna().unique() if each != here])
    ]
    if not differing:
        return ""
    return (
        f"Other libraries are installed than the saved runs had: {listed(differing)}. A refit may "
        "give other numbers, and verify= shows by how much"
    )


def _oracle_f1(view: ReportView) -> Iterator[str]:
    if view.analysis.has_test_part and "oracle" in view.results.experiment.contamination:
        yield (
            "contamination=oracle sets the threshold on the training scores. The F1 that papers "
            "take at the true number of outliers is precision_at_n, not this one"
        )


def _leaks(view: ReportView) -> Iterator[str]:
    large = [
        f"{view.names.datasets[key]} ({share:.0%})"
        for key, share in sorted(view.analysis.train_overlaps.items(), key=lambda item: -item[1])
        if share >= _NOTABLE_OVERLAP
    ]
    if large:
        yield f"Scored rows also occur in training on {listed(large, 6)}"
    if easy := [key for key, each in view.results.datasets.items() if each.separating_features]:
        yield (
            "A single feature separates the classes perfectly on "
            f"{view.names.of_datasets(easy, 6)}; "
            "the table of datasets names it"
        )


def _unchosen(view: ReportView) -> Iterator[str]:
    if not chooses_points(view.results):
        return
    rows = view.analysis.headline_rows.rows
    ran = rows[rows["status"] == Status.OK]
    points_counted = ran.groupby(case_columns(view.results), dropna=False).size()
    if unchosen := int((points_counted > 1).sum()):
        yield (
            f"No grid setting could be chosen in {counted(unchosen, 'case')}, for want of labelled "
            "rows of both classes to choose by; the mean over the grid is used there"
        )


def _commonest(messages: pd.Series) -> str:
    return str(next(iter(messages.mode()), "no reason was given"))
