"""A report's summaries in text: its README, its list of figures, and the terminal's last words."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from textwrap import fill

from runner.analysis.agreement import agreements
from runner.analysis.failures import failures
from runner.report.conclusions import conclusion, finding
from runner.report.developing import best_settings, edit_sentences
from runner.report.exhibits import Cell, Exhibit, FigureExhibit, Row, TableExhibit
from runner.report.formats.markdown import escaped, markdown, plain_text
from runner.report.methods import Methods
from runner.report.phrases import joined, shortened
from runner.report.review_list import prediction_in_words
from runner.report.side_by_side import SideBySide
from runner.report.tables.by_level import study_tables
from runner.report.tables.main_tables import embedder_tables, summary_table
from runner.report.tables.means import baseline_legend, in_percent
from runner.report.tables.replication import agreement_sentence
from runner.report.tables.run_times import scaling_tables
from runner.report.view import ReportView
from runner.review.prediction import PREDICTIONS, Prediction
from runner.wording import counted, one_line

# The files and folders that are no exhibits. Only those that the report has are listed.
_FILES = {
    "index.html": "The whole report on one page: start here",
    PREDICTIONS: "The scored rows, highest score first, with reasons for the first ones",
    "results.csv": "One row for each fit and threshold",
    "timings.csv": "Seconds and measurements for each fit",
    "manifest.json": "Settings, library versions and checksums",
    "tracebacks.txt": "The traceback of each distinct failure",
    "scores/": "The scored rows of each fit, as Parquet, in a file for each dataset",
    "details.parquet": "What `results=` needs of each row, beside results.csv",
    "curves.parquet": "What `results=` needs to draw the curves of fits without saved scores",
    "surfaces.parquet": "What `results=` needs to draw the decision surfaces again",
    "methods.tex": "The methods paragraph as LaTeX, citing references.bib",
    "methods_appendix.tex": "The parameters, rules and versions, for the appendix",
    "references.bib": "BibTeX for the detectors, data and tests that were used",
    "code/": "The code and cards behind the results, and the versions of their libraries",
    "curves/": "Every ROC and PR point, with its threshold",
    "figures/captions.md": "Every figure, with its caption",
}
_FORMATS = (
    "Each table comes as `.md`, `.csv` and `.tex` (for `\\input`, with the package booktabs), "
    "and each figure as `.png` and `.pdf`. A `_tabular.tex` file is the bare `tabular`."
)
_RESULTS_ONLY = "`python -m runner results=THIS_FOLDER` makes the tables, the figures and the page."
_TERMINAL_WIDTH = 96
_MOST_LINES = 12


def readme(
    view: ReportView,
    notes: Sequence[str],
    methods: Methods,
    files: Collection[str],
    exhibits: Iterable[Exhibit] = (),
    prediction: Prediction | None = None,
) -> str:
    parts = [
        f"# {escaped(view.settings.name)}",
        escaped(prediction_in_words(prediction, has_benchmark=True)) if prediction else "",
        escaped(finding(view)),
        escaped(joined(*conclusion(view, view.analysis.metrics[0]))),
        markdown(summary_table(view, view.analysis.headline)).rstrip(),
        "## Files",
        _guide(["manifest.json", *files], exhibits),
        _FORMATS if "index.html" in files else _RESULTS_ONLY,
        view.analysis.whole.supplement.get("README.md", b"").decode().rstrip(),
        *(["## Notes", "\n".join(f"- {escaped(note)}" for note in notes)] if notes else []),
        "## Methods",
        *map(escaped, [methods.paragraph, *methods.appendix.split("\n\n")]),
        "\n".join(f"{at}. {escaped(work)}" for at, work in enumerate(methods.references, 1)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def side_by_side_readme(report: SideBySide, figures: Sequence[FigureExhibit]) -> str:
    tables = report.all_tables()
    parts = [
        "# Runs side by side",
        escaped(report.conclusion),
        markdown(tables[0]).rstrip(),
        "\n".join(f"- {escaped(f'{run}: {folder}')}" for folder, run in report.run_names.items()),
        "## Files",
        _guide(["index.html"], [*tables, *figures]),
        _FORMATS,
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def review_readme(prediction: Prediction, name: str) -> str:
    words = escaped(prediction_in_words(prediction, has_benchmark=False))
    return (
        f"# {escaped(name)}\n\n{words}\n\n## Files\n\n{_guide(['index.html', PREDICTIONS], [])}\n"
    )


def _guide(files: Collection[str], exhibits: Iterable[Exhibit]) -> str:
    """Tabulate what these files and each kind of exhibit hold."""
    rows = [item for item in _FILES.items() if any(path.startswith(item[0]) for path in files)]
    kinds: dict[tuple[type, str], list[str]] = {}
    for each in exhibits:
        folder = "tables/" if isinstance(each, TableExhibit) else ""
        kinds.setdefault((type(each), each.description), []).append(folder + each.path)
    rows += [(_pattern(paths), escaped(description)) for (_, description), paths in kinds.items()]
    return "| Path | Holds |\n|---|---|\n" + "\n".join(f"| `{p}` | {m} |" for p, m in rows)


def _pattern(paths: list[str]) -> str:
    """Name files of one kind by the words that all start with, or else by the first."""
    words = zip(*(re.findall(r"[^/_]*[/_]", path) for path in paths), strict=False)
    start = "".join(same[0] for same in takewhile(lambda each: len(set(each)) == 1, words))
    return f"{paths[0]}.*" if len(paths) == 1 or start in ("tables/", "figures/") else f"{start}*"


def figure_captions(figures: Sequence[FigureExhibit]) -> str:
    entries = [
        f"![]({figure.path.removeprefix('figures/')}.png)\n\n"
        f"`{figure.path}`: {escaped(figure.caption)}\n"
        for figure in figures
    ]
    return "\n".join(["# Figures\n", *entries])


def verdict_in_words(view: ReportView) -> str:
    verdict, why, _ = conclusion(view, view.analysis.metrics[0])
    paragraphs = [finding(view), joined(verdict, why), *edit_sentences(view)]
    return "\n\n".join(filter(None, map(_wrapped, paragraphs)))


def terminal_summary(view: ReportView, notes: Sequence[str], files: str) -> str:
    """Summarise a run. The verdict comes last, below the lines that say where its `files` are."""
    datasets = counted(len(view.analysis.headline_rows.datasets), "dataset")
    best = "* is best, _ second" if view.options.second_best else "* is best"
    summary = replace(
        summary_table(view, view.analysis.headline),
        statement=f"Mean over {datasets}{in_percent(view.names, view.analysis.metrics)}; {best}.",
        marks=[baseline_legend(view)],
        notes=[],
    )
    # The leaderboard shows only one embedder, or one of a study's conditions.
    studies = study_tables(view, view.analysis.leading_metrics[:1])
    across = [*embedder_tables(view), *studies, *scaling_tables(view)]
    comparisons = [agreement_sentence(view, each) for each in agreements(view.analysis)]
    failed = [
        f"{view.names[row.detector]}: {row.status} in {counted(row.fits, 'fit')} on "
        f"{view.names.of_datasets(row.datasets, 4)}: {row.message[:300]}"
        for row in failures(view.analysis.all_rows).itertuples()
    ]
    parts = [
        _section("Notes", notes, _MOST_LINES),
        _section("Failed or skipped", failed, _MOST_LINES),
        _brief(summary),
        _wrapped(summary.caption),
        *(f"{t.title}:\n{_brief(t)}\n{_wrapped(joined(*t.notes))}".rstrip() for t in across),
        _section("Published tables", comparisons, len(comparisons)),
        files,
        *best_settings(view),
        verdict_in_words(view),
    ]
    return "\n\n".join(filter(None, parts))


def review_summary(prediction: Prediction, *, has_benchmark: bool) -> str:
    return _wrapped(prediction_in_words(prediction, has_benchmark=has_benchmark))


def side_by_side_summary(report: SideBySide, files: str = "") -> str:
    """Show the first metric's tables in the terminal, and end with the conclusion."""
    tables = [each for each in report.all_tables() if each.picked_by == report.metrics[0]]
    parts = [f"{table.title}:\n{_brief(table)}" for table in tables]
    return "\n\n".join(filter(None, [*parts, files, _wrapped(report.conclusion)]))


def _brief(table: TableExhibit) -> str:
    """Print a table without deviations, and with each row's failed fits once, in a last column."""
    rows, footer = ([_brief_row(row) for row in part] for part in (table.rows, table.footer))
    header = [*table.full_header, ""]
    return plain_text(
        replace(table, groups=(), header=header, rows=rows, footer=footer, prose_columns=1)
    )


def _brief_row(row: Row) -> Row:
    name, *cells = row
    notes = dict.fromkeys(cell.note for cell in cells)
    short = [cell._replace(spread="", note="") for cell in cells]
    return [Cell(shortened(name.text, 32)), *short, Cell(" ".join(filter(None, notes)))]


def _section(heading: str, items: Sequence[str], most: int) -> str:
    if len(items) > most:
        items = [*items[: most - 1], f"and {len(items) - most + 1} more, in the report"]
    lines = [_wrapped(item, bullet="- ") for item in items]
    return "\n".join([f"{heading}:", *lines]) if lines else ""


def _wrapped(text: str, bullet: str = "") -> str:
    """Wrap text, but never at a hyphen, which would cut a name such as DTE-NP."""
    return fill(
        one_line(text),
        _TERMINAL_WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_on_hyphens=False,
    )
