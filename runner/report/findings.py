"""What a study found, in words: who leads at each level, who suffers most, or whose cost grows."""

from collections.abc import Iterator

from runner.analysis.times import exponents, growth
from runner.report.phrases import fixed, joined, spoken
from runner.report.tables.run_times import varied_size
from runner.report.view import ReportView
from runner.studies import Finding
from runner.wording import listed


def study_finding(view: ReportView) -> str:
    """Sum up each series of the run's study in a sentence. Return "" if there is none."""
    return joined(*_leaders(view), *_changes(view), *_growth(view))


def _leaders(view: ReportView) -> Iterator[str]:
    metric = view.leading_metrics[0]
    for name, series in view.analysis.study_series(Finding.QUALITY).items():
        ranks = view.analysis.ranks_by_level(metric, series).dropna(axis="columns", how="all")
        if len(ranks) < 2 or ranks.empty:
            continue
        leaders = [
            f"{listed((view.names[key] for key in column.index[column == column.min()]), 3)} "
            f"({fixed(column.min(), 2)}) for {spoken(level)}"
            for level, column in ranks.items()
        ]
        start = f"By {spoken(name)}, the best average rank in {view.title(metric)}"
        yield f"{start} is that of {'; '.join(leaders)}."


def _changes(view: ReportView) -> Iterator[str]:
    metric = view.leading_metrics[0]
    for name, series in view.analysis.study_series(Finding.CHANGE).items():
        last = view.analysis.changes_from_first(metric, series)[-1]
        changes = dict(zip(last.detectors, last.overall, strict=True))
        ends = [
            f"{view.number(metric, changes[key], '+')} for {view.names[key]}"
            for key in dict.fromkeys(last.best_first[-1:] + last.best_first[:1])
        ]
        if ends:
            yield (
                f"From {series.levels[0]} to {series.levels[-1]} in {spoken(name)}, the mean "
                f"{view.title(metric)} changes by {' to '.join(ends)}."
            )


def _growth(view: ReportView) -> Iterator[str]:
    slopes = exponents(growth(view.results)).query("measure == 'fit_seconds'")
    for series, own in slopes.sort_values("exponent").groupby("series"):
        rows = own.iloc[[0, -1]].itertuples()
        ends = dict.fromkeys(f"{row.exponent:z.2f} for {view.names[row.detector]}" for row in rows)
        yield (
            f"With {varied_size(view, series)}, the time of a fit grows with an exponent of "
            f"{' to '.join(ends)}."
        )
