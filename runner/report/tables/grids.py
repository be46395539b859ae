"""The settings of each parameter grid: how each does, and which were chosen."""

from collections.abc import Iterator

import pandas as pd

from runner.analysis.grid_points import shares_chosen
from runner.analysis.matrix import missing_from
from runner.config.tuning import TUNINGS
from runner.report.exhibits import Cell, Section, TableExhibit
from runner.report.phrases import spoken
from runner.report.tables import means
from runner.report.tables.means import NumberStyle
from runner.report.view import ReportView
from runner.wording import counted, listed


def gain_tables(view: ReportView) -> Iterator[TableExhibit]:
    if not view.results.tuned_detectors:
        return
    metric, matrices = view.results.experiment.tuning_metric, view.analysis.by_tuning
    columns = [
        NumberStyle.of_metric(view.names, metric).overall_cells(m) for m in matrices.values()
    ]
    sizes = [len(view.results.grid_points[key]) for key in view.names]
    records = {
        "detector": list(view.names),
        **{name: means.recorded_overall(matrix) for name, matrix in matrices.items()},
        **{f"{name}_std": matrix.overall_std for name, matrix in matrices.items()},
        **{f"{name}_missing_fits": m.missing.sum(axis=0) for name, m in matrices.items()},
        "settings": sizes,
    }
    yield TableExhibit(
        path="tuning/gain",
        title="What tuning gains",
        section=Section.TUNING,
        description="Each detector at its default, and under each way of tuning",
        statement=f"{gain_statement(view)}{means.spread_phrase(view, columns)}.",
        marks=[means.best_sentence(view.names)],
        notes=gain_notes(view),
        context=view.captions.context_of(metric, "tuning"),
        missing=missing_from(matrices.values()),
        header=["Detector", "Settings", *map(tuning_heading, matrices)],
        rows=means.detector_rows(view.names, [list(map(means.whole, sizes)), *columns]),
        records=pd.DataFrame(records).assign(
            **view.analysis.scenario_columns("contamination", "tuning")
        ),
    )


def tuning_heading(name: str) -> str:
    return spoken(name).capitalize()


def gain_statement(view: ReportView) -> str:
    metric, datasets = (
        view.results.experiment.tuning_metric,
        view.analysis.by_tuning["mean"].datasets,
    )
    return (
        f"{view.names.title_with_unit(metric)} at each detector's default and under each way of "
        "tuning: "
        f"mean over {counted(len(datasets), 'dataset')}"
    )


def gain_notes(view: ReportView) -> list[str]:
    matrices, title = (
        view.analysis.by_tuning,
        view.names.title(view.results.experiment.tuning_metric),
    )
    notes = [
        f"{tuning_heading(name)}: {tuning.caption.format(metric=title)}."
        for name, tuning in TUNINGS.items()
        if name in matrices
    ]
    if lacking := [
        view.names[key]
        for key in view.results.tuned_detectors
        if key not in view.results.default_points
    ]:
        notes.append(f"No default is known among the settings of {listed(lacking)}.")
    return [*notes, f"The other tables use “{tuning_heading(view.results.experiment.tuning)}”."]


def chosen_setting_tables(view: ReportView) -> Iterator[TableExhibit]:
    if (choices := view.analysis.choices).empty:
        return
    chosen = shares_chosen(view.results, view.analysis.headline_rows.rows, choices)
    shares = {
        key: listed((f"{point} ({share:.0%})" for point, share in chosen[key].items()), 4)
        for key in view.names
        if key in chosen
    }
    yield TableExhibit(
        path="tuning/chosen",
        title="Chosen settings",
        section=Section.TUNING,
        description="The grid settings that tuning chose",
        statement="The grid settings chosen, and on what share of the splits.",
        notes=["The CSV has every choice, in every scenario."],
        context=view.captions.context("contamination"),
        header=["Detector", "Chosen"],
        rows=[[Cell(view.names.labels[key]), Cell(text)] for key, text in shares.items()],
        records=choices.assign(tuning=view.results.experiment.tuning),
        prose_columns=1,
    )


def sensitivity_tables(view: ReportView) -> Iterator[TableExhibit]:
    metric = view.results.experiment.tuning_metric
    for detector in view.results.tuned_detectors:
        matrix, name = view.analysis.by_grid_point(detector), view.names[detector]
        overall = NumberStyle.of_metric(view.names, metric).overall_cells(matrix)
        records = {
            "setting": matrix.detectors,
            metric: means.recorded_overall(matrix),
            f"{metric}_std": matrix.overall_std,
            "missing_fits": matrix.missing.sum(axis=0),
        }
        yield TableExhibit(
            path=f"tuning/sensitivity_{view.names.detector_files[detector]}",
            title=f"Settings of {name}",
            section=Section.TUNING,
            description="Each setting of a parameter grid",
            statement=f"{view.names.title_with_unit(metric)} of each setting of {name}: mean over "
            f"{counted(len(matrix.datasets), 'dataset')}{means.spread_phrase(view, [overall])}.",
            marks=[means.best_sentence(view.names, "best")],
            notes=["These are the test rows, so a setting picked here is tuned on test labels."],
            context=view.captions.context(*view.analysis.ignored_by(metric), names_detectors=False),
            missing=matrix.missing_fits,
            header=["Setting", view.names.title_with_unit(metric)],
            rows=list(zip(map(Cell, matrix.detectors), overall, strict=True)),
            records=pd.DataFrame(records).assign(**view.analysis.scenario_columns("contamination")),
        )
