"""The scripts that a researcher would write instead: `python baselines.py KIND SPEC_AS_JSON`."""

import json
import sys
import time
import warnings
from importlib import import_module
from inspect import signature
from itertools import product
from runpy import run_path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn import metrics
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler


def split(file: str, seed: int) -> tuple[Any, Any, Any]:
    with np.load(file) as data:
        X, y = data["X"].astype(float), data["y"]
    train, test, _, labels = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
    scaler = StandardScaler().fit(train)
    return scaler.transform(train), scaler.transform(test), labels


def detector(name: str, params: dict[str, Any], seed: int) -> Any:
    kind = getattr(import_module(f"pyod.models.{name.lower()}"), name)
    seeded = {"random_state": seed} if "random_state" in signature(kind).parameters else {}
    return kind(**params, **seeded)


def measured(parts: tuple[Any, Any, Any], model: Any, levels: list[float]) -> list[float]:
    train, test, labels = parts
    with warnings.catch_warnings(action="ignore"):
        scores = model.fit(train).decision_function(test)
    values = [
        metrics.roc_auc_score(labels, scores),
        metrics.average_precision_score(labels, scores),
    ]
    for level in levels:
        flags = scores > np.percentile(model.decision_scores_, 100 * (1 - level))
        values += [metrics.f1_score(labels, flags), metrics.accuracy_score(labels, flags)]
    return values


def loop(files: list[str], detectors: list[Any], seeds: list[int], levels: list[float]) -> None:
    """Serial, and fitting again for every contamination level."""
    for file, seed in product(files, seeds):
        parts = split(file, seed)
        for (name, params), level in product(detectors, levels):
            measured(parts, detector(name, params | {"contamination": level}, seed), [level])


def joblib(files: list[str], detectors: list[Any], seeds: list[int], levels: list[float]) -> None:
    """On all cores, fitting once and writing nothing."""

    def one(file: str, seed: int, name: str, params: dict[str, Any]) -> list[float]:
        return measured(split(file, seed), detector(name, params, seed), levels)

    cells = product(files, seeds, detectors)
    Parallel(n_jobs=-1)(delayed(one)(file, seed, *each) for file, seed, each in cells)


def bare(files: list[str], detectors: list[Any], seeds: list[int], levels: list[float]) -> None:
    """Prints the seconds spent in fit and decision_function alone."""
    seconds = 0.0
    for file, seed in product(files, seeds):
        train, test, _ = split(file, seed)
        for name, params in detectors:
            model = detector(name, params, seed)
            start = time.perf_counter()
            model.fit(train).decision_function(test)
            seconds += time.perf_counter() - start
    print(seconds)


def edited(files: list[str], seeds: list[int], jobs: int) -> None:
    """Prints two AUCs of `my_method`, trained on inliers, on at most 10,000 rows of each file."""

    def one(file: str) -> Any:
        method = run_path("my_method.py")["Method"]
        with np.load(file) as data:
            X, y, values = data["X"].astype(float), data["y"], []
        for seed in seeds:
            rows = np.random.default_rng(seed).permutation(len(y))[:10_000]
            train, test = train_test_split(rows[y[rows] == 0], test_size=0.5, random_state=seed)
            test = np.r_[test, rows[y[rows] == 1]]
            scaler, model = StandardScaler().fit(X[train]), method()
            model.fit(scaler.transform(X[train]))
            scores = model.decision_function(scaler.transform(X[test]))
            measures = (metrics.roc_auc_score, metrics.average_precision_score)
            values.append([measure(y[test], scores) for measure in measures])
        return np.nanmean(values, axis=0)

    for file, means in zip(files, Parallel(n_jobs=jobs)(map(delayed(one), files)), strict=True):
        print(file, *means)


if __name__ == "__main__":
    kinds = {"loop": loop, "joblib": joblib, "bare": bare, "edited": edited}
    kinds[sys.argv[1]](**json.loads(sys.argv[2]))
