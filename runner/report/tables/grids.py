"""The settings of each parameter grid: how each does, and which were chosen."""

from collections.abc import Iterator

import pandas as pd

from runner.analysis.grid_points import times_chosen
from runner.analysis.matrix import missing_from
from runner.config.tuning import TUNINGS
from runner.report.exhibits import Cell, Section, TableExhibit
from runner.report.phrases import spoken
from runner.report.tables import means
from runner.report.tables.means import NumberStyle
from runner.report.view import ReportView
from runner.wording import counted, listed


def gain_tables(view: ReportView) -> Iterator[TableExhibit]:
    if not view.tuned:
        return
    metric, matrices = view.experiment.tuning_metric, view.analysis.by_tuning
    columns = [NumberStyle.of_metric(view, metric).overall_cells(m) for m in matrices.values()]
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
        statement=f"{gain_statement(view)}{means.spread_phrase(view, columns)}. "
        f"{means.best_sentence(view)}",
        notes=gain_notes(view),
        context=view.context(*view.ignored_by(metric), "tuning"),
        missing=missing_from(matrices.values()),
        header=["Detector", "Settings", *map(tuning_heading, matrices)],
        rows=means.detector_rows(view, [list(map(means.whole, sizes)), *columns]),
        records=pd.DataFrame(records).assign(**view.scenario_columns("contamination", "tuning")),
    )


def tuning_heading(name: str) -> str:
    return spoken(name).capitalize()


def gain_statement(view: ReportView) -> str:
    metric, datasets = view.experiment.tuning_metric, view.analysis.by_tuning["mean"].datasets
    return (
        f"{view.title_with_unit(metric)} at each detector's default and under each way of tuning: "
        f"mean over {counted(len(datasets), 'dataset')}"
    )


def gain_notes(view: ReportView) -> list[str]:
    matrices, title = view.analysis.by_tuning, view.title(view.experiment.tuning_metric)
    notes = [
        f"{tuning_heading(name)}: {tuning.caption.format(metric=title)}."
        for name, tuning in TUNINGS.items()
        if name in matrices
    ]
    if lacking := [view.names[key] for key in view.tuned if key not in view.results.default_points]:
        notes.append(f"No default is known among the settings of {listed(lacking)}.")
    return [*notes, f"The other tables use “{tuning_heading(view.experiment.tuning)}”."]


def chosen_setting_tables(view: ReportView) -> Iterator[TableExhibit]:
    if (choices := view.analysis.choices).empty:
        return
    chosen = times_chosen(view.results, view.headline_rows.rows, choices)
    yield TableExhibit(
        path="tuning/chosen",
        title="Chosen settings",
        section=Section.TUNING,
        description="The grid settings that tuning chose",
        statement=f"The grid settings chosen, and for how many of the {view.runs}.",
        notes=["The CSV has every choice, in every scenario."],
        context=view.context("contamination"),
        header=["Dataset", "Detector", "Chosen"],
        rows=[
            [
                Cell(view.dataset_names[dataset]),
                Cell(view.labels[detector]),
                Cell(listed((f"{point} ({count}×)" for point, count in uses), 10)),
            ]
            for (dataset, detector), uses in chosen.items()
        ],
        records=choices.assign(tuning=view.experiment.tuning),
        text_columns=2,
        prose_columns=1,
    )


def sensitivity_tables(view: ReportView) -> Iterator[TableExhibit]:
    metric = view.experiment.tuning_metric
    for detector in view.tuned:
        matrix, name = view.analysis.by_grid_point(detector), view.names[detector]
        overall = NumberStyle.of_metric(view, metric).overall_cells(matrix)
        records = {
            "setting": matrix.detectors,
            metric: means.recorded_overall(matrix),
            f"{metric}_std": matrix.overall_std,
            "missing_fits": matrix.missing.sum(axis=0),
        }
        yield TableExhibit(
            path=f"tuning/sensitivity_{view.detector_files[detector]}",
            title=f"Settings of {name}",
            section=Section.TUNING,
            description="Each setting of a parameter grid",
            statement=f"{view.title_with_unit(metric)} of each setting of {name}: mean over "
            f"{counted(len(matrix.datasets), 'dataset')}{means.spread_phrase(view, [overall])}. "
            f"{means.best_sentence(view, 'best')}",
            notes=["These are the test rows, so a setting picked here is tuned on test labels."],
            context=view.context(*view.ignored_by(metric), names_detectors=False),
            missing=matrix.missing_fits,
            header=["Setting", view.title_with_unit(metric)],
            rows=list(zip(map(Cell, matrix.detectors), overall, strict=True)),
            records=pd.DataFrame(records).assign(**view.scenario_columns("contamination")),
        )
