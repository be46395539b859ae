"""2-D data with a mesh of points to score, for the gallery of decision surfaces."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from runner.config.settings import AnomalyType, Settings
from runner.data.cases import Case
from runner.data.dataset import Dataset
from runner.data.staging import StagedRows, stage
from runner.data.synthesis import gallery_dataset
from runner.plan import Condition

MESH_SIDE = 48


@dataclass(frozen=True, eq=False)
class Plane:
    anomaly_type: AnomalyType
    dataset: Dataset
    extent: tuple[float, float, float, float]
    case: Case


def plane(kind: AnomalyType, settings: Settings, scratch: Path) -> Plane:
    seed = settings.seeds[0]
    dataset = gallery_dataset(kind, seed)
    margin = 0.08 * np.ptp(dataset.X, axis=0)
    (left, bottom), (right, top) = dataset.X.min(axis=0) - margin, dataset.X.max(axis=0) + margin
    mesh = np.meshgrid(np.linspace(left, right, MESH_SIDE), np.linspace(bottom, top, MESH_SIDE))
    matrix = np.vstack([dataset.X, np.stack(mesh, axis=-1).reshape(-1, 2)])
    points = len(dataset.y)
    train = np.random.default_rng(seed).permutation(points)
    rows = StagedRows(
        stage(matrix, scratch),
        stage(train, scratch),
        stage(np.arange(points, len(matrix)), scratch),
        (),
        settings.scaler,
        points,
        MESH_SIDE**2,
        2,
    )
    case = Case(
        dataset.name,
        Condition(settings.protocol),
        "native",
        seed,
        rows=rows,
        features=2,
        train_labels=dataset.y[train],
    )
    return Plane(kind, dataset, (left, right, bottom, top), case)
