"""Which tables and figures a report has. A new kind is one function, and one line here."""

from collections.abc import Callable, Iterator

from runner.report.exhibits import FigureExhibit, TableExhibit
from runner.report.figures import standings, study_figures, trends, tuning_figures
from runner.report.tables import (
    by_level,
    grids,
    inventory,
    main_tables,
    replication,
    run_times,
    statistics,
)
from runner.report.view import ReportView

# Each function yields nothing where a run has nothing for it to show.
TABLES: list[Callable[[ReportView], Iterator[TableExhibit]]] = [
    main_tables.headline_tables,
    statistics.rank_and_pair_tables,
    statistics.baseline_tables,
    statistics.versus_tables,
    run_times.runtime_tables,
    run_times.measurement_tables,
    inventory.dataset_tables,
    inventory.failure_tables,
    inventory.failed_fit_tables,
    inventory.origin_tables,
    main_tables.embedder_tables,
    by_level.study_tables,
    by_level.level_tables,
    by_level.dataset_group_tables,
    grids.gain_tables,
    grids.chosen_setting_tables,
    grids.sensitivity_tables,
    run_times.scaling_tables,
    replication.published_tables,
    main_tables.further_scenario_tables,
]
FIGURES: list[Callable[[ReportView], Iterator[FigureExhibit]]] = [
    study_figures.study_figures,
    standings.standing_figures,
    standings.rating_figures,
    tuning_figures.gain_figures,
    trends.trend_figures,
    tuning_figures.sensitivity_figures,
]
