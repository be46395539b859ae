"""Sorts tables and figures into the sections of the page, and fills its template."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from math import isfinite
from typing import Any

import jinja2
import pandas as pd

from runner.report.figures.rendering import Figure
from runner.report.formats.latex import latex
from runner.report.methods import Methods
from runner.report.names import matches
from runner.report.table import Table
from runner.report.view import ReportView
from runner.wording import counted

_MOST_CELLS = 4000  # of one table; a browser stalls on many more

# Each section, and the paths of what it shows. Whatever is left goes under "More tables".
_SECTIONS = {
    "Published tables": ["published/*"],
    "Anomaly types": ["*by_anomaly_type*", "figures/decision_surfaces"],
    "Corruption": ["by_corruption/*", "figures/corruption_*"],
    "Scaling": ["scaling/*", "figures/scaling_*"],
    "All datasets": ["figures/heat_map_*", "figures/box_*", "figures/quality_*", "figures/roc_all"],
    "Thresholds": ["*by_contamination*", "confusion", "cost"],
    "Outlier rates": ["*by_outlier_rate*"],
    "Tuning": ["tuning/*", "figures/sensitivity/*"],
    "Datasets": ["datasets"],
    "Failures": ["failures", "warnings"],
}


def excerpt(table: Table) -> Table:
    """As much of a table as the page shows."""
    table, most = replace(table, records=pd.DataFrame()), _MOST_CELLS // len(table.header)
    if len(table.rows) <= most:
        return table
    cut = f"Only the first {most:,} of {len(table.rows):,} rows; tables/{table.path}.csv has all."
    return replace(table, rows=table.rows[:most], caption=f"{cut} {table.caption}")


def html_page(
    view: ReportView,
    notes: Sequence[str],
    tables: Sequence[Table],
    drawn: Sequence[tuple[Figure, bytes]],
) -> str:
    figures = {figure.path: _image(figure, png) for figure, png in drawn}
    left = {table.path: table for table in tables}
    metrics = [
        {
            "title": view.title(metric),
            "ranks": left.pop(f"ranks_{metric}"),
            "values": left.pop(metric),
            "pairs": left.pop(f"pairs_{metric}"),
            "diagram": figures.get(f"figures/critical_difference_{metric}"),
        }
        for metric in view.headline_metrics
    ]
    leaders = [left.pop(path) for path in ("summary", "baseline") if path in left]
    sections = []
    for heading, patterns in _SECTIONS.items():
        shown = [left.pop(path) for path in list(left) if matches(path, patterns)]
        images = [image for path, image in figures.items() if matches(path, patterns)]
        if shown or images:
            sections.append({"heading": heading, "tables": shown, "figures": images})
    # Of the other settings, only the summaries.
    more = [table for path, table in left.items() if "/" not in path or path.endswith("/summary")]

    folder = files(__package__)
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"latex": latex, "sort_key": _sort_key}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    results = view.results
    return environment.from_string((folder / "page.html").read_text("utf-8")).render(
        name=view.settings.name,
        subtitle=(
            f"{counted(len(results.detectors), 'detector')} on "
            f"{counted(len(results.datasets), 'dataset')} · {view.stamp()}"
        ),
        notes=notes,
        leaders=leaders,
        metrics=metrics,
        sections=sections,
        more=more,
        explored=_explored(view, figures),
        slider=_slider(view),
        methods=Methods(view),
        style=(folder / "page.css").read_text("utf-8"),
        script=(folder / "page.js").read_text("utf-8"),
    )


def _sort_key(order: float) -> str:
    return f"{order:.10g}" if isfinite(order) else "NaN"


def _image(figure: Figure, png: bytes) -> dict[str, Any]:
    pixels = int.from_bytes(png[16:20])  # the width, from the PNG's header
    return {"figure": figure, "png": b64encode(png).decode(), "width": pixels * 2 // 3}


def _explored(
    view: ReportView, figures: dict[str, dict[str, Any]]
) -> dict[str, list[dict[str, Any]]]:
    """The figures of each dataset that has a slider."""
    kinds = ("roc", "pr", "thresholds")
    paths = {d: [f"figures/{k}/{view.dataset_files[d]}" for k in kinds] for d in view.tradeoffs}
    return {name: [figures[p] for p in own if p in figures] for name, own in paths.items()}


def _slider(view: ReportView) -> list[list[dict[str, Any]]]:
    def which(detector: str, fit: dict[str, Any]) -> str:
        facts = [f"seed {fit['seed']}"] if view.fitted else []
        if view.has_folds:
            facts.append("first fold")
        if detector in view.tuned:
            facts.append(fit["params"])
        return ", ".join(facts)

    return [
        [
            {
                "name": view.labels[detector],
                "fit": which(detector, each.first_fit),
                **{key: each.first_fit[key] for key in ("tp", "fp", "cuts", "start")},
            }
            for detector, each in detectors.items()
        ]
        for detectors in view.tradeoffs.values()
    ]
