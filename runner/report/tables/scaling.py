"""The exponents of a scaling study."""

from collections.abc import Iterator

from runner.analysis.studies import exponents, growth
from runner.file_names import file_names
from runner.report.phrases import spoken
from runner.report.table import Cell, Table
from runner.report.view import ReportView

MEASURE_NAMES = {
    "fit_seconds": "Fit time",
    "score_seconds": "Scoring time",
    "peak_memory_bytes": "Peak memory",
}


def varied_size(view: ReportView, series: str) -> str:
    labels = view.results.study.axis_labels if view.results.study else {}
    return labels.get(series, f"the {spoken(series)}")


def scaling_tables(view: ReportView) -> Iterator[Table]:
    varying = (*view.results.study_columns, "contamination")
    for axis, records in exponents(growth(view.results)).groupby("series"):
        cells = {
            (row.detector, row.measure): Cell(
                f"{row.exponent:z.2f} ({row.last_step:z.2f})", order=row.exponent
            )
            for row in records.itertuples()
        }
        what = (
            f"Growth with {varied_size(view, axis)}: the slope of a least-squares line through the "
            "medians on log axes; 1 is linear and 2 quadratic. In brackets, the slope between "
            "the two largest sizes that ran, where fixed overhead matters least."
        )
        yield Table(
            path=f"scaling/{file_names([axis])[axis]}",
            title=f"Exponents in the number of {axis}",
            caption=view.caption(what, None, *varying),
            header=["Detector", *MEASURE_NAMES.values()],
            rows=[
                [Cell(label), *(cells.get((key, m), Cell("n/a")) for m in MEASURE_NAMES)]
                for key, label in view.labels.items()
            ],
            records=records.rename(columns={"series": varying[0]}).assign(
                **view.scenario_columns(None, *varying)
            ),
        )
