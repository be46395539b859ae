"""Which figures a report has."""

from runner.report.figures.curves import curve_figures
from runner.report.figures.rendering import Figure
from runner.report.figures.standings import standing_figures
from runner.report.figures.studies import study_figures
from runner.report.figures.sweeps import sweep_figures
from runner.report.view import ReportView


def all_figures(view: ReportView) -> list[Figure]:
    kinds = (study_figures, standing_figures, sweep_figures, curve_figures)
    return [figure for kind in kinds for figure in kind(view)]
