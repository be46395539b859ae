"""Tables of datasets by detectors: one for each metric, and the confusion matrices."""

import numpy as np
import pandas as pd

from runner.analysis.matrix import mean_of_known
from runner.analysis.scenario import Scenario
from runner.report.table import Cell, Table
from runner.report.tables import means
from runner.report.tables.summary import chance_column, chance_title
from runner.report.view import ReportView

_MATRIX = ("tn", "fp", "fn", "tp")


def metric_table(view: ReportView, metric: str, scenario: Scenario, folder: str = "") -> Table:
    scenario_rows, decimals = view.analysis.rows_for(metric, scenario), view.decimals(metric)
    matrix = scenario_rows.matrix(metric)
    names = matrix.detectors
    header = ["Dataset", *(view.labels[name] for name in names)]
    values = means.dataset_rows(matrix, decimals)
    rows = [[Cell(name), *row] for name, row in zip(matrix.datasets, values, strict=True)]
    overall = means.overall_cells(matrix, decimals)
    if view.settings.baseline:
        overall = means.with_baseline_marks(overall, names, view.analysis.verdict(metric, scenario))
    footer = [Cell("Mean"), *overall]
    records = [
        pd.DataFrame({"dataset": matrix.datasets}),
        means.recorded(matrix.mean).set_axis(names, axis="columns"),
    ]

    if (chance := scenario_rows.chance(metric)) is not None:
        header.append(chance_title(view, metric))
        for row, level in zip([*rows, footer], [*chance, mean_of_known(chance, 0)], strict=True):
            row.append(means.number(float(level), decimals))
        records.append(pd.DataFrame({chance_column(view, metric): chance}))
    records.append(pd.DataFrame(matrix.std, columns=names).add_suffix("_std"))
    lacking = pd.DataFrame(matrix.missing, columns=names).loc[:, matrix.missing.any(axis=0)]
    records.append(lacking.add_suffix("_missing_fits"))
    records.append(pd.DataFrame(view.scenario_columns(scenario), index=lacking.index))

    meaning = view.results.metrics[metric].meaning
    named = f"{view.title(metric)} ({meaning})" if meaning else view.title(metric)
    spread = f": mean ± standard deviation over {view.runs}" if means.has_spread(values) else ""
    best = "lowest" if matrix.lower_is_better else "best"
    what = f"{named}{spread}. The {best} of each row is bold."
    if matrix.undefined.any():
        what += " n/a: undefined, as for 0/1 flags, one class, or scores that were not saved."
    return Table(
        path=folder + metric,
        title=view.title(metric),
        caption=view.caption(what + means.legend([matrix]) + means.baseline_legend(view), scenario),
        header=header,
        rows=rows,
        footer=[footer] if len(rows) > 1 else [],
        records=pd.concat(records, axis="columns"),
    )


def confusion_table(view: ReportView, scenario: Scenario, folder: str = "") -> Table:
    counts = {name: view.analysis.matrix(name, scenario) for name in _MATRIX}
    matrix = counts["tp"]
    matrices = np.stack([count.mean for count in counts.values()], axis=-1).round(1).tolist()

    def cell(row: int, column: int) -> Cell:
        failed, skipped = matrix.failed[row, column], matrix.skipped[row, column]
        if np.isnan(matrix.mean[row, column]):
            return Cell("failed" if failed else "skipped")
        text = "[[{:.12g}, {:.12g}], [{:.12g}, {:.12g}]]".format(*matrices[row][column])
        return Cell(
            text, note=means.without_result(failed, skipped), order=matrix.mean[row, column]
        )

    index = pd.MultiIndex.from_product([matrix.datasets, matrix.detectors])
    records = index.to_frame(index=False, name=["dataset", "detector"])
    why_absent = pd.Series(np.where(matrix.failed.ravel() > 0, "failed", "skipped"))
    for name, count in counts.items():
        values = pd.Series(count.mean.ravel())
        records[name] = values.astype(object).fillna(why_absent) if values.hasnans else values
    what = (
        f"Confusion matrices as [[TN, FP], [FN, TP]], in rows, averaged over the {view.runs} "
        "that gave a result. "
        "FN counts the missed outliers, and FP the false alarms."
    )
    return Table(
        path=f"{folder}confusion",
        title="Confusion matrices",
        caption=view.caption(what, scenario),
        header=["Dataset", *view.labels.values()],
        rows=[
            [Cell(name), *(cell(row, column) for column in range(len(matrix.detectors)))]
            for row, name in enumerate(matrix.datasets)
        ],
        records=records.assign(
            missing_fits=matrix.missing.ravel(), **view.scenario_columns(scenario)
        ),
    )
