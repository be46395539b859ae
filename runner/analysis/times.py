"""What detectors cost: the time of a fit, and how time and memory grow with the data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from runner.analysis.failures import MissingFits
from runner.analysis.overview import Analysis
from runner.results.model import Results
from runner.studies import Finding

TIMES = ["fit_seconds", "score_seconds", "total_seconds"]
MEASURES = ("fit_seconds", "score_seconds", "peak_memory_bytes")


@dataclass(frozen=True, eq=False)
class RunTimes:
    by_detector: pd.DataFrame  # the `TIMES`, and counts of what they rest on
    timings: pd.DataFrame  # the rows that were averaged
    missing: MissingFits  # the fits on the same datasets that have no time
    timed_elsewhere: list[str]  # the detectors that have times from other machines alone
    are_rough: bool  # as on a board whose parts were made on several machines


def run_times(analysis: Analysis) -> RunTimes | None:
    """Average the headline scenario's times over each dataset's fits, and then over datasets.

    Only datasets on which every detector has a time count, if there are any, so that declining a
    large one never helps. Only one machine's or board's times count.
    Return None where nothing was timed.
    """
    timings, rows = analysis.results.timings, analysis.whole_grids
    rows = rows[~rows["counts_for_nobody"]]
    if timings.empty or (timings := timings[timings["fit"].isin(rows["fit"])]).empty:
        return None
    all_timed = timings["detector"].unique()
    rows = _of_one_machine(rows, timings["fit"], analysis.results)
    timings = timings[timings["fit"].isin(rows["fit"])]
    timed = timings.groupby("dataset")["detector"].transform("nunique")
    if not (common := timings[timed == timings["detector"].nunique()]).empty:
        timings = common
    timings = timings.assign(
        total_seconds=timings["fit_seconds"] + timings["score_seconds"],
        shared=timings["shared"].fillna(""),
    )
    counts = timings.groupby("detector").agg(
        datasets=("dataset", "nunique"),
        fits=("fit", "size"),
        shared_fits=("shared", lambda work: (work != "").sum()),
        stored_fits=("from_store", "sum"),
    )
    detectors = pd.Index(list(analysis.results.detectors), name="detector")
    seconds = timings.groupby(["detector", "dataset"])[TIMES].mean().groupby("detector").mean()
    table = seconds.reindex(detectors).join(counts.reindex(detectors, fill_value=0))
    missing = _untimed(rows[rows["dataset"].isin(timings["dataset"])], timings)
    elsewhere = list(detectors[detectors.isin(all_timed) & ~detectors.isin(rows["detector"])])
    table = table.assign(missing_fits=missing.counts(detectors))
    ids = {analysis.results.origins[at].machine for at in rows["origin"].unique()}
    return RunTimes(table, timings, missing, elsewhere, are_rough=len(ids) > 1)


def mean_measurements(analysis: Analysis) -> pd.DataFrame:
    """Average the measurements of the fits that count, over each dataset and then over those."""
    results, names = analysis.results, analysis.results.measurements
    timings = results.timings[results.timings["fit"].isin(analysis.headline_rows.rows["fit"])]
    means = timings.groupby(["detector", "dataset"])[names].mean().groupby("detector").mean()
    return means.reindex(list(results.detectors)).dropna(how="all").dropna(how="all", axis=1)


def machines(results: Results) -> list[str]:
    """Name the machine of each origin. A board's is never the user's, whatever their ids say."""
    return [
        f"board {origin.name}" if origin.is_shipped else origin.machine or f"unknown {at}"
        for at, origin in enumerate(results.origins)
    ]


def _of_one_machine(rows: pd.DataFrame, timed_fits: pd.Series, results: Results) -> pd.DataFrame:
    """Keep the rows of the machine that is most likely the user's, or else that has the most."""
    machine = rows["origin"].map(dict(enumerate(machines(results))))

    def precedence(own: pd.DataFrame) -> tuple[bool, bool, bool, int]:
        origins = [results.origins[at] for at in own["origin"].unique()]
        is_this_run = any(not origin.name for origin in origins)
        has_baseline = results.settings.report.baseline in set(own["detector"])
        return is_this_run, not origins[0].is_shipped, has_baseline, len(own)

    timed = dict(list(rows[rows["fit"].isin(timed_fits)].groupby(machine, sort=False)))
    return rows[machine == max(timed, key=lambda name: precedence(timed[name]))]


def untimed_in_series(results: Results, series: str) -> MissingFits:
    """Return the fits that the medians of one series of `growth` leave out."""
    rows, column = results.frame, results.study and results.study.series_column
    return _untimed(rows[rows[column] == series] if column else rows, results.timings)


def _untimed(rows: pd.DataFrame, timings: pd.DataFrame) -> MissingFits:
    return MissingFits.from_rows(rows[~rows["fit"].isin(timings["fit"])])


def growth(results: Results) -> pd.DataFrame:
    """Return a cost study's median `value` by `measure`, `series`, `detector` and `size`."""
    keys, study, timings = ["series", "detector", "size"], results.study, results.timings
    if study is None or study.finding is not Finding.COST:
        return pd.DataFrame(columns=[*keys, "measure", "value"])
    measures = [measure for measure in MEASURES if measure in timings]
    numeric = timings.astype(dict.fromkeys(measures, float)).assign(
        series=timings[study.series_column] if study.series_column else study.level_column,
        size=timings[study.level_column].astype(float),
    )
    long = numeric.groupby(keys)[measures].median().reset_index().melt(keys, var_name="measure")
    return long[long["value"] > 0]  # the rest has no logarithm


def exponents(medians: pd.DataFrame) -> pd.DataFrame:
    """Fit each line's slope on log axes, and that of its last step, which overhead bends least."""
    keys = ["series", "measure", "detector"]
    rows = []
    for names, line in medians.groupby(keys):
        x, y = np.log(line[["size", "value"]].to_numpy().T)
        if len(x) > 1:
            rows.append((*names, np.polyfit(x, y, 1)[0], (y[-1] - y[-2]) / (x[-1] - x[-2]), len(x)))
    return pd.DataFrame(rows, columns=[*keys, "exponent", "last_step", "sizes"])
