"""What detectors cost: their run times and measurements, and the exponents of a scaling study."""

from collections.abc import Iterator
from math import floor, isnan, log10

import pandas as pd

from runner.analysis.times import (
    TIMES,
    RunTimes,
    exponents,
    growth,
    mean_measurements,
    run_times,
    untimed_in_series,
)
from runner.file_names import file_names
from runner.report.disclosures import machine_warning
from runner.report.exhibits import Cell, Section, TableExhibit
from runner.report.phrases import missing_note
from runner.report.tables import means
from runner.report.tables.means import NumberStyle
from runner.report.view import ReportView
from runner.wording import counted, listed

MEASURE_NAMES = {
    "fit_seconds": "Fit time",
    "score_seconds": "Scoring time",
    "peak_memory_bytes": "Peak memory",
}
_SHARED_WORK = {
    "neighbour search": "Fits shared a neighbour search, which lowers their times",
    "batched INNE": "INNE's loops ran in batches, which gives PyOD's scores in less time",
    "identical fit": "One timed fit stands for several identical ones",
}


def runtime_tables(view: ReportView) -> Iterator[TableExhibit]:
    if (times := run_times(view.analysis)) is None:
        return
    records = times.by_detector
    # Enough decimals for two digits of the shortest time, but from 1 to 4.
    decimals = max(1 - floor(log10(max(records[TIMES].min(axis=None), 0.001))), 1)
    style = NumberStyle(decimals, second_best=view.options.second_best, lower_is_better=True)
    timed_on = records["datasets"][records["fits"] > 0]
    has_best = len(timed_on) > 1 and timed_on.nunique() == 1 and not times.are_rough
    columns = [
        style.column(records[time]) if has_best else [*map(style.number, records[time])]
        for time in TIMES
    ]
    columns[-1] = [
        total._replace(note=missing_note(times.missing.of([key])))
        for key, total in zip(records.index, columns[-1], strict=True)
    ]
    datasets = counted(times.timings["dataset"].nunique(), "dataset")
    yield TableExhibit(
        path="runtime",
        title="Run time",
        section=Section.TIME,
        description="Seconds to fit and to score, by detector",
        statement=f"Seconds for one fit and its scoring: mean over {datasets}.",
        marks=[means.best_sentence(view.names, "shortest of each column")] if has_best else [],
        notes=list(timing_notes(view, times)),
        context=view.captions.context("contamination"),
        missing=times.missing,
        has_stand_ins=False,
        left_out_of="times",
        header=["Detector", "Fit (s)", "Scoring (s)", "Total (s)"],
        rows=[
            row
            for key, row in zip(
                records.index, means.detector_rows(view.names, columns), strict=True
            )
            if key not in times.timed_elsewhere
        ],
        records=records.reset_index().assign(**view.analysis.scenario_columns("contamination")),
    )


def timing_notes(view: ReportView, times: RunTimes) -> Iterator[str]:
    """Say what the mean times leave out, and what makes them less comparable."""
    timings = times.timings

    def who(fits: pd.DataFrame) -> str:
        if len(fits) == len(timings):
            return "all fits"
        timed = set(fits["detector"])
        names = listed((name for key, name in view.names.items() if key in timed), 6)
        return f"{counted(len(fits), 'fit')} of {names}"

    if elsewhere := [view.names[key] for key in times.timed_elsewhere]:
        yield (
            f"Left out, as another machine's times are not comparable: "
            f"{counted(len(elsewhere), 'detector')} ({listed(elsewhere, 4)})."
        )
    if times.are_rough:
        yield "This board's detectors were timed on several machines, so compare them only roughly."
    datasets = set(timings["dataset"])
    if left_out := [key for key in view.analysis.headline_rows.datasets if key not in datasets]:
        names = view.names.of_datasets(left_out, 4)
        yield f"The times omit the datasets on which some detector has no time: {names}."
    if view.results.tuned_detectors:
        yield "The time of a grid is the mean of all its settings."
    cards = view.results.detectors
    if commands := [key for key in timings["detector"].unique() if cards[key].command]:
        yield f"For {view.names.of(commands)}, the time to fit is that of a whole command."
    for work, meaning in _SHARED_WORK.items():
        if len(shared := timings[timings["shared"].str.contains(work)]):
            yield f"{meaning} ({who(shared)})."
    if len(stored := timings[timings["from_store"].astype(bool)]):
        yield f"Timed in an earlier run, and read from the store: {who(stored)}."


def measurement_tables(view: ReportView) -> Iterator[TableExhibit]:
    if not view.results.measurements or (records := mean_measurements(view.analysis)).empty:
        return
    yield TableExhibit(
        path="measurements",
        title="Measurements",
        section=Section.TIME,
        description="What the fits measured, such as their parameters and epochs",
        statement="What each fit measured: mean over the datasets on which it did.",
        context=view.captions.context("contamination"),
        header=["Detector", *(view.options.names.get(name, name) for name in records)],
        rows=[
            [Cell(view.names.labels[key]), *map(_measured, values)]
            for key, values in records.iterrows()
        ],
        records=records.reset_index().assign(**view.analysis.scenario_columns("contamination")),
    )


def _measured(value: float) -> Cell:
    if isnan(value):
        return Cell("n/a")
    return Cell(f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}", order=value)


def scaling_tables(view: ReportView) -> Iterator[TableExhibit]:
    varying = (*view.results.study_columns, "contamination")
    for axis, records in exponents(growth(view.results)).groupby("series"):
        cells = {
            (row.detector, row.measure): Cell(
                f"{row.exponent:z.2f} ({row.last_step:z.2f})", order=row.exponent
            )
            for row in records.itertuples()
        }
        yield TableExhibit(
            path=f"scaling/{file_names([axis])[axis]}",
            title=f"Exponents in the number of {axis}",
            section=Section.STUDY,
            description="Fitted exponents of time and memory",
            statement=f"Growth with {view.captions.varied_size(axis)}: the slope of a "
            "least-squares line "
            "through the medians on log axes; 1 is linear and 2 quadratic.",
            notes=[
                "In brackets, the slope between the two largest sizes that ran, where fixed "
                "overhead matters least.",
                machine_warning(view.results, view.names),
            ],
            context=view.captions.context(*varying),
            missing=untimed_in_series(view.results, axis),
            has_stand_ins=False,
            left_out_of="medians",
            header=["Detector", *MEASURE_NAMES.values()],
            rows=[
                [Cell(label), *(cells.get((key, m), Cell("n/a")) for m in MEASURE_NAMES)]
                for key, label in view.names.labels.items()
            ],
            records=records.rename(columns={"series": varying[0]}).assign(
                **view.analysis.scenario_columns(*varying)
            ),
        )
