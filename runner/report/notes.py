"""What a reader must be told before trusting the numbers."""

from collections.abc import Iterator
from itertools import compress

import pandas as pd

from runner.analysis.tuning import case_columns, criterion
from runner.errors import did_you_mean
from runner.metrics.measuring import CONSTANT_SCORES
from runner.report import caveats
from runner.report.phrases import listed, sentence
from runner.report.view import ReportView
from runner.results.saving import MOST_SAVED_SCORES
from runner.wording import counted

_NOTABLE_OVERLAP = 0.05


def notes(view: ReportView) -> list[str]:
    verdict = view.widest_verdict
    found = [
        *_unused_names(view),
        *view.results.notes,
        *_left_out(view),
        *_undefined(view),
        *_remarks_on_fits(view),
        *_absent_scores(view),
        *_other_origins(view),
        *_oracle_f1(view),
        *_leaks(view),
        *_unchosen(view),
        caveats.power_caveat(view, verdict) if verdict.testable else caveats.too_little(verdict),
        caveats.shared_sources(view),
    ]
    datasets = len(view.headline_rows.datasets)
    if len(view.plotted_datasets) < datasets:
        found.append(
            f"Only the first {len(view.plotted_datasets):,} of {counted(datasets, 'dataset')} have "
            "figures and a threshold slider of their own; report.max_plotted_datasets sets that."
        )
    return [sentence(note) for note in dict.fromkeys(found) if note]


def _unused_names(view: ReportView) -> Iterator[str]:
    for key, name in view.options.names.items():
        if key not in view.nameable:
            yield (
                f"report.names has '{key}', which is no detector, dataset or metric of this run. "
                f"{did_you_mean(key, view.nameable)}"
            )
        elif any(shown.get(key, name) != name for shown in (view.names, view.dataset_names)):
            yield f"report.names: '{key}' is not shown as '{name}', as another has that name too"


def _left_out(view: ReportView) -> Iterator[str]:
    """One note for each scenario, or each threshold rule, that some splits could not serve."""
    scenarios, usual = view.analysis.scenarios, view.headline.contamination
    for scenario, own in scenarios.items():
        rows = own.left_out
        if scenario.contamination == usual:
            levels, already_noted = view.described(scenario, "contamination"), 0
        else:
            levels = view.described(scenario)
            already_noted = len(scenarios.get(scenario.at(usual), own).left_out)
        if len(rows) > already_noted:
            splits = len(rows.drop_duplicates(["dataset", "seed", "fold"]))
            datasets = view.listed_datasets(rows["dataset"].unique(), 5)
            yield (
                f"{counted(splits, 'split')} of {datasets} at {', '.join(levels)} "
                f"could not be run and count for no detector: {_commonest(rows['message'])}"
            )


def _undefined(view: ReportView) -> Iterator[str]:
    rows = view.headline_rows.rows
    rows = rows[(rows["status"] == "ok") & rows["roc_auc"].isna()]
    for message, same in rows.groupby("message", dropna=False):
        detectors = listed(view.names[key] for key in same["detector"].unique())
        yield (
            f"Ranking metrics are n/a for {detectors} in {counted(len(same), 'result')} on "
            f"{view.listed_datasets(same['dataset'].unique(), 5)}: {message}"
        )


def _remarks_on_fits(view: ReportView) -> Iterator[str]:
    frame = view.results.frame
    constant = frame[frame["message"] == CONSTANT_SCORES].drop_duplicates("fit")
    for detector, datasets in constant.groupby("detector")["dataset"]:
        yield (
            f"{view.names[detector]} gave every scored row the same score in "
            f"{counted(len(datasets), 'fit')} on {view.listed_datasets(datasets.unique(), 5)}, "
            "which counts as a result: ROC-AUC 0.5"
        )
    fpr = view.analysis.matrix("fpr")
    places = [
        f"{view.names[detector]} on {view.listed_datasets(compress(fpr.datasets, column), 4)}"
        for detector, column in zip(view.names, fpr.overflags.T, strict=True)
        if column.any()
    ]
    if places:
        yield f"Far more inliers were flagged than was asked for by {'; '.join(places)}"
    if not view.warnings.empty:
        warned = frame[frame["warnings"] != ""].groupby("detector")["fit"].nunique()
        counts = [f"{view.names[key]} ({counted(fits, 'fit')})" for key, fits in warned.items()]
        yield f"Warnings were given by {listed(counts)}; the table of warnings has them"


def _absent_scores(view: ReportView) -> Iterator[str]:
    results = view.results
    ran = results.frame[(results.frame["status"] == "ok") & results.frame["roc_auc"].notna()]
    unsaved = ran[~ran["fit"].isin(list(results.scores))]
    if not unsaved.empty:
        lacking = [view.title(m) for m in view.headline_metrics if unsaved[m].isna().all()]
        yield (
            f"The scores of {listed(view.names[key] for key in unsaved['detector'].unique())} were "
            f"not saved, so they have no {listed(['curves', *lacking], last='or')}"
        )
    for metric in view.headline_metrics:
        has_none = ran.drop(unsaved.index).groupby("detector")[metric].count() == 0
        if has_none.any():
            names = listed(view.names[key] for key in has_none.index[has_none])
            yield f"{view.title(metric)} is undefined for {names}, or lacks its card here"
    if view.options.scores and not view.saves_scores:
        yield f"scores/ is left out, as there are over {MOST_SAVED_SCORES:,} scores"


def _other_origins(view: ReportView) -> Iterator[str]:
    results = view.results
    if not results.settings.reading.results:
        return
    detectors = results.frame.groupby("origin")["detector"].unique()
    origins = [results.origins[at] for at in detectors.index]
    parts = [
        f"{listed((view.names[key] for key in keys), 4)} from {origin.name or 'this run'}"
        for origin, keys in zip(origins, detectors, strict=True)
    ]
    yield f"The rows came from: {'; '.join(parts)}. The table of origins has their versions"
    versions = pd.DataFrame([origin.versions for origin in origins])
    if differing := [name for name in versions if versions[name].nunique() > 1]:
        shown = [f"{name} ({', '.join(versions[name].dropna().unique())})" for name in differing]
        yield f"Those runs had different versions of {listed(shown)}"
    yield view.machines


def _oracle_f1(view: ReportView) -> Iterator[str]:
    has_test_part = view.results.frame["train_overlap"].notna().any()
    if has_test_part and "oracle" in view.experiment.contamination:
        yield (
            "contamination=oracle sets the threshold on the training scores. The F1 that papers "
            "take at the true number of outliers is precision_at_n, not this one"
        )


def _leaks(view: ReportView) -> Iterator[str]:
    large = [
        f"{view.dataset_names[key]} ({share:.0%})"
        for key, share in sorted(view.train_overlaps.items(), key=lambda item: -item[1])
        if share >= _NOTABLE_OVERLAP
    ]
    if large:
        yield f"Scored rows also occur in training on {listed(large, 6)}"
    if easy := [key for key, each in view.results.datasets.items() if each.separating_features]:
        yield (
            f"A single feature separates the classes perfectly on {view.listed_datasets(easy, 6)}; "
            "the table of datasets names it"
        )


def _unchosen(view: ReportView) -> Iterator[str]:
    if criterion(view.results) is None:
        return
    rows = view.headline_rows.rows
    ran = rows[rows["status"] == "ok"]
    settings_counted = ran.groupby(case_columns(view.results), dropna=False).size()
    if unchosen := int((settings_counted > 1).sum()):
        yield (
            f"No grid setting could be chosen in {counted(unchosen, 'case')}, for want of labelled "
            "rows of both classes; the mean over the grid stands in"
        )


def _commonest(messages: pd.Series) -> str:
    return str(next(iter(messages.mode()), "no reason was given"))
