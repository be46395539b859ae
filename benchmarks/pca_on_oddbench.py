"""Measure what dropping components of zero variance is worth to PCA on the board `oddbench`.

Usage: python benchmarks/pca_on_oddbench.py DATA_DIR/oddbench
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

import runner


def roc_aucs(file: Path) -> Iterator[tuple[str, float]]:
    """Score the whole file by PyOD's formula, with and without the components of zero variance."""
    data = np.load(file)
    scaler = StandardScaler().fit(data["train"].astype(float))
    train, test = (scaler.transform(data[part].astype(float)) for part in ("train", "test"))
    pca = PCA().fit(train)
    weights = pca.explained_variance_ratio_
    for name, kept in (("dropped", weights > 1e-12), ("kept", weights >= 0)):
        with np.errstate(divide="ignore", over="ignore"):
            scores = (cdist(test, pca.components_[kept]) / weights[kept]).sum(axis=1)
        is_finite = np.isfinite(scores).all()
        yield name, roc_auc_score(data["test_labels"], scores) if is_finite else np.nan


if __name__ == "__main__":
    names = runner.load("oddbench").frame["dataset"].unique().tolist()
    files = [Path(sys.argv[1], f"{name.removeprefix('oddbench_')}.npz") for name in names]
    table = pd.DataFrame(dict(roc_aucs(file)) for file in files)
    print(pd.DataFrame({"failures": table.isna().sum(), "roc_auc": table.fillna(0.5).mean()}))
