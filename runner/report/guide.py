"""The README of a report folder, and the captions of its figures."""

from collections.abc import Collection, Sequence

from runner.report.figures.rendering import Figure
from runner.report.formats.text import escaped, markdown
from runner.report.methods import Methods
from runner.report.tables.summary import summary_table
from runner.report.view import ReportView

# What starts with each path, where the report has any such thing.
_CONTENTS = {
    "tables/summary": "The leaderboard above",
    "tables/roc_auc": "Datasets by detectors; likewise `f1`, `pr_auc` and every other metric",
    "tables/confusion": "Confusion matrices",
    "tables/ranks_": "Average ranks, and Friedman's test",
    "tables/pairs_": "Significance tests for each pair of detectors",
    "tables/baseline": "Each detector against the baseline",
    "tables/datasets": "Sizes, notes on reading, and the leakage audit",
    "tables/failures": "Fits that gave no result, and why",
    "tables/warnings": "What detectors warned of, and how often",
    "tables/origins": "Which run each detector's rows came from",
    "tracebacks": "The traceback of each distinct failure",
    "scores/": "The scored rows of each fit, as Parquet, in a file for each dataset",
    "details": "What `results=` needs of each row, beside results.csv",
    "tables/labelled_": "The tables at another share of labelled outliers",
    "tables/by_": "Detectors by the levels of something that the run varied",
    "tables/contamination_": "The tables at another threshold",
    "tables/outlier_rate_": "The tables at another outlier rate",
    "tables/anomaly_type_": "The tables for another anomaly type",
    "tables/corruption_": "The tables at another level of corruption",
    "tables/scaling/": "Fitted exponents of time and memory",
    "tables/scaling_axis_": "The tables at another size",
    "tables/tuning/": "Each setting of a parameter grid, and those chosen",
    "tables/published/": "This run beside published tables",
    "figures/roc/": "ROC curves of each dataset; likewise `pr/` and `thresholds/`",
    "figures/critical_difference_": "Average ranks, and which detectors are not shown to differ",
    "figures/captions": "Every figure, with its caption",
    "curves/": "Every ROC and PR point, with its threshold",
}


def readme(view: ReportView, notes: Sequence[str], paths: Collection[str]) -> str:
    methods = Methods(view)
    files = {
        "index.html": "The whole report on one page: start here",
        "results.csv": "One row for each fit and threshold",
        "timings.csv": "Seconds for each fit",
        "manifest.json": "Settings, library versions and checksums",
    }
    for start, meaning in _CONTENTS.items():
        if any(path.startswith(start) for path in paths):
            files[start + {"/": "", "_": "*"}.get(start[-1], ".*")] = meaning
    parts = [
        f"# {escaped(view.settings.name)}",
        markdown(summary_table(view, view.headline)).rstrip(),
        "## Files",
        "| Path | Holds |\n|---|---|\n" + "\n".join(f"| `{p}` | {m} |" for p, m in files.items()),
        "Each table comes as `.md`, `.csv` and `.tex` (for `\\input`, with the package booktabs), "
        "and each figure as `.png` and `.pdf`.",
        *(["## Notes", "\n".join(f"- {escaped(note)}" for note in notes)] if notes else []),
        "## Methods",
        escaped(methods.paragraph),
        "\n".join(f"{at}. {escaped(work)}" for at, work in enumerate(methods.references, 1)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def figure_captions(figures: Sequence[Figure]) -> str:
    entries = [
        f"![]({figure.path.removeprefix('figures/')}.png)\n\n"
        f"`{figure.path}`: {escaped(figure.caption)}\n"
        for figure in figures
    ]
    return "\n".join(["# Figures\n", *entries])
