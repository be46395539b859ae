"""Each detector's scores over a plane, for the gallery of an anomaly-type study."""

from math import nan

from runner.config.settings import Settings
from runner.data.planes import MESH_SIDE, Plane, plane
from runner.detectors.fitter import Fitter
from runner.detectors.requests import FitRequest, GridPoint, grid_points
from runner.evaluation.results import Surface
from runner.execution.pool import Pool
from runner.execution.store import Scores
from runner.execution.tasks import Failure
from runner.metrics.thresholds import contamination_threshold


def decision_surfaces(fitter: Fitter, settings: Settings, pool: Pool) -> list[Surface]:
    """A grid is shown by its first setting."""
    if not (settings.anomaly_types and settings.report.figures):
        return []
    firsts = {point.name: point for point in reversed(grid_points(settings.detectors))}
    planes = [plane(kind, settings, pool.scratch) for kind in settings.anomaly_types]
    panels = [(each, firsts[name]) for each in planes for name in settings.detectors]
    fits = [
        FitRequest(point, each.case.rows, each.case.seed, each.case.dataset)
        for each, point in panels
        if each.case.rows
    ]
    results = {at: done.result for done in fitter.fit(fits) for at in done.positions}
    return [_surface(each, detector, results[at]) for at, (each, detector) in enumerate(panels)]


def _surface(each: Plane, detector: GridPoint, result: Scores | Failure) -> Surface:
    points, labels = each.dataset.X, each.dataset.y
    scores, threshold = None, nan
    if isinstance(result, Scores):
        scores = result.test.reshape(MESH_SIDE, MESH_SIDE)
        # The mesh itself would move the scores of a detector that is not inductive.
        if detector.card.scoring == "inductive":
            threshold = contamination_threshold(result.train, float(labels.mean()))
    return Surface(each.anomaly_type, detector.name, points, labels, each.extent, scores, threshold)
