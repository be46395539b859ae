"""The pages without a benchmark of their own: runs side by side, and rows without labels."""

from collections.abc import Mapping, Sequence

from runner.report.exhibits import FigureExhibit, TableExhibit
from runner.report.formats.latex import Typesetting
from runner.report.page.templating import Picture, excerpt_of, filled, review_section, templates
from runner.report.side_by_side import SideBySide
from runner.results.prediction import Prediction


def side_by_side_page(
    report: SideBySide,
    tables: Sequence[tuple[TableExhibit, Mapping[str, bytes]]],
    images: Sequence[tuple[FigureExhibit, Mapping[str, bytes]]],
) -> bytes:
    """Fill the template with each table and its files, and each figure and its images."""
    first = report.first
    metrics = [
        {
            "title": first.title(metric),
            "tables": [excerpt_of(t, list(files)) for t, files in tables if t.picked_by == metric],
            "pictures": [Picture(f, forms["png"]) for f, forms in images if f.picked_by == metric],
        }
        for metric in report.metrics
    ]
    return filled(
        templates(first.typesetting, report.labels.get(report.baseline or "")),
        "side_by_side.html",
        name="Runs side by side",
        subtitle=" · ".join(report.run_names.values()),
        conclusion=report.conclusion,
        metrics=metrics,
        runs=report.run_names,
    )


def review_page(prediction: Prediction, name: str) -> bytes:
    review, plain = review_section(prediction, has_benchmark=False), Typesetting(None, {})
    values = {"name": name, "subtitle": prediction.file, "review": review}
    return filled(templates(plain, None), "review.html", **values)
