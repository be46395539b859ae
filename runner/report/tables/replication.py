"""A run beside published tables."""

from collections.abc import Iterator
from math import isnan
from pathlib import PurePath

import pandas as pd

from runner.analysis.agreement import Agreement, agreements
from runner.file_names import file_names
from runner.report.exhibits import Cell, Section, TableExhibit
from runner.report.phrases import fixed, joined
from runner.report.tables import means
from runner.report.tables.means import NumberStyle
from runner.report.view import ReportView
from runner.wording import counted, listed

_DESCRIPTION = "This run beside published tables"
_REPORTED = "§"


def published_tables(view: ReportView) -> Iterator[TableExhibit]:
    stems = [PurePath(each.name).stem for each in view.results.published]
    stems = [f"{stem}_{n}" if stems.count(stem) > 1 else stem for n, stem in enumerate(stems, 1)]
    files = file_names(stems)
    for stem, each in zip(stems, agreements(view.analysis), strict=True):
        if not each.cells.empty:
            yield _matches(view, each, f"published/{files[stem]}_matches")
            yield _cells(view, each, f"published/{files[stem]}_cells")
        if not each.reported.empty:
            yield _reported(view, each, f"published/{files[stem]}_reported")


def agreement_sentence(view: ReportView, agreement: Agreement) -> str:
    opening = f"Against {agreement.name} ({view.names.title(agreement.metric)}):"
    if agreement.cells.empty and agreement.reported.empty:
        return (
            f"{opening} it has no cell for any dataset of this run. It needs a row for each "
            "dataset, and a column for each method."
        )
    sentences = [opening, _matching(agreement)]
    if not (others := agreement.reported.columns).empty:
        sentences.append(
            f"Not run, and so only shown as their authors report them: {listed(others)}."
        )
    if agreement.unmatched:
        sentences.append(f"Not in that table: {view.names.of_datasets(agreement.unmatched, 5)}.")
    if agreement.namesakes:
        sentences.append(
            "Built by their cards' own recipes, and so perhaps not the data of that table: "
            f"{view.names.of_datasets(agreement.namesakes, 5)}."
        )
    return joined(*sentences)


def _matching(agreement: Agreement) -> str:
    if (cells := agreement.cells).empty:
        return "no detector of this run has a cell in it."
    found = agreement.matches()
    counts = [
        f"{found['matches']} of {counted(len(cells), 'cell')} ({found['share']:.0%}) match within "
        f"{_plain(agreement.tolerance)}",
        *(f"{found[f'within_{each}']} within {each}" for each in agreement.looser_tolerances),
    ]
    text = f"for {counted(cells['detector'].nunique(), 'detector')} in both, {', '.join(counts)}."
    of_averages, per_dataset = agreement.rank_correlations()
    if not isnan(of_averages):
        text += (
            f" Rank agreement (Spearman) is {of_averages:.3f} for the average ranks, and "
            f"{fixed(per_dataset, 3)} on average within a dataset."
        )
    return text


def _matches(view: ReportView, agreement: Agreement, path: str) -> TableExhibit:
    compared = set(agreement.cells["detector"])
    keys = [key for key in view.names.labels if key in compared]
    found = [*map(agreement.matches, keys), agreement.matches()]
    loose = agreement.looser_tolerances
    rows = [
        [
            Cell(label),
            *(means.whole(int(each[count])) for count in ("cells", "matches")),
            Cell(f"{each['share']:.0%}", order=each["share"]),
            *(means.whole(int(each[f"within_{tolerance}"])) for tolerance in loose),
            means.number(each["largest_difference"], agreement.digits),
        ]
        for label, each in zip(
            [*(view.names.labels[key] for key in keys), "All"], found, strict=True
        )
    ]
    records = pd.DataFrame(found, index=[*keys, "all"]).reset_index(names="detector")
    of_averages, per_dataset = agreement.rank_correlations()
    return TableExhibit(
        path=path,
        title=f"Matches with {agreement.name}",
        section=Section.PUBLISHED,
        description=_DESCRIPTION,
        statement=f"Cells of this run that match {agreement.name}.",
        notes=[agreement_sentence(view, agreement)],
        context=view.captions.context(),
        missing=agreement.missing,
        header=[
            *("Detector", "Cells", f"Within {_plain(agreement.tolerance)}", "Share"),
            *(f"Within {tolerance}" for tolerance in loose),
            "Largest gap",
        ],
        rows=rows[:-1],
        footer=rows[-1:],
        records=records.assign(
            tolerance=agreement.tolerance,
            spearman_of_average_ranks=of_averages,
            mean_spearman_per_dataset=per_dataset,
            metric=agreement.metric,
            **view.analysis.scenario_columns(),
        ),
    )


def _cells(view: ReportView, agreement: Agreement, path: str) -> TableExhibit:
    digits, ours = agreement.digits, view.analysis.matrix(agreement.metric)
    shown = dict(zip(ours.datasets, NumberStyle(digits).dataset_rows(ours), strict=True))
    rows = [
        [
            Cell(view.names.datasets[row.dataset]),
            Cell(view.names.labels[row.detector]),
            means.number(row.published, digits),
            shown[row.dataset][ours.detectors.index(row.detector)]._replace(
                spread="", bold=False, mark=""
            ),
            means.number(row.difference, digits, "+"),
            Cell("yes" if row.matches else "no"),
        ]
        for row in agreement.cells.itertuples()
    ]
    metric = view.names.title(agreement.metric)
    return TableExhibit(
        path=path,
        title=f"Cells of {agreement.name}",
        section=Section.PUBLISHED,
        description=_DESCRIPTION,
        statement=f"{metric} in {agreement.name} and in this run, as fractions.",
        notes=[f"A cell matches where they differ by at most {_plain(agreement.tolerance)}."],
        context=view.captions.context(),
        missing=agreement.missing,
        header=["Dataset", "Detector", "Published", "This run", "Difference", "Match"],
        rows=rows,
        records=agreement.cells.assign(metric=agreement.metric, **view.analysis.scenario_columns()),
        text_columns=2,
    )


def _reported(view: ReportView, agreement: Agreement, path: str) -> TableExhibit:
    metric, theirs = agreement.metric, agreement.reported
    ours = view.analysis.matrix(metric).on(set(theirs.index))
    style, datasets = NumberStyle.of_metric(view.names, metric), counted(len(theirs), "dataset")
    # A mean over fewer datasets than the others' would not compare with them.
    printed = [*theirs.to_numpy(), theirs.mean(skipna=False)]
    names = [*(view.names.datasets[key] for key in ours.datasets), "Mean"]
    rows = [
        [
            Cell(name),
            *(cell._replace(spread="", bold=False, underlined=False) for cell in measured),
            *map(style.number, values),
        ]
        for name, measured, values in zip(
            names, [*style.dataset_rows(ours), style.overall_cells(ours)], printed, strict=True
        )
    ]
    records = pd.DataFrame(ours.mean, ours.datasets, ours.detectors)
    records = records.join(theirs.add_suffix("_reported")).reset_index(names="dataset")
    return TableExhibit(
        path=path,
        title=f"Other methods of {agreement.name}",
        section=Section.PUBLISHED,
        description=_DESCRIPTION,
        statement=f"{view.names.title_with_unit(metric)} on {datasets}: this run, beside the "
        "methods of "
        f"{agreement.name} that it lacks.",
        notes=[
            f"{_REPORTED}: as reported by its authors, under their protocol. These are in no rank "
            "or test."
        ],
        context=view.captions.context_of(metric),
        missing=ours.missing_fits,
        header=["Dataset", *view.names.labels.values(), *(name + _REPORTED for name in theirs)],
        rows=rows[:-1],
        footer=rows[-1:] if len(theirs) > 1 else [],
        records=records.assign(metric=metric, **view.analysis.scenario_columns()),
    )


def _plain(tolerance: float) -> str:
    return f"{tolerance:.12f}".rstrip("0").rstrip(".")
