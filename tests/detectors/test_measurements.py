"""What a fit measured: `measurements_`, and the estimate of the time left."""

from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

from runner import benchmark, load
from runner.progress import Forecast, Step
from runner.results.joining import narrowed
from runner.results.saving import load_results

COUNTER = """
import numpy as np
class Counter:
    def __init__(self, random_state): self.seed = random_state
    def fit(self, X):
        self.measurements_ = {
            "weights": np.int64(X.shape[1]), "loss": self.seed / 2, "seed": 5, "=history": [1, 2],
            "contamination": 7,
        }
    def decision_function(self, X): return abs(X).max(axis=1)
"""


@pytest.mark.slow
def test_they_become_columns_and_a_table_also_from_the_store_and_when_reopened(run):
    Path("counter.py").write_text(COUNTER)
    command = [
        "detectors=[knn]",
        "++detectors.mine.target=counter.Counter",
        "datasets=[wine,glass]",
    ]
    run(*command, "seeds=[0,1]")
    done = run(*command, "seeds=[0,1]")
    assert "Fits to run: 0." in done.stdout
    mine = done.timings.query("detector == 'mine'")
    assert mine[["weights", "loss", "seed", "measured_seed"]].to_numpy().tolist() == [
        [columns, seed / 2, seed, 5] for columns in (9, 13) for seed in (0, 1)
    ]
    assert (done.out / "timings.csv").read_text().endswith(",7,0.5,5,13\n")
    assert "measurements_['=history']" in (done.out / "tables/warnings.csv").read_text()
    written = pd.read_csv(done.out / "tables/measurements.csv", index_col=0)
    for table in (written, load(done.out).table("measurements")):
        assert table[["weights", "loss"]].to_dict("index") == {
            "mine": {"weights": 11, "loss": 0.25}
        }
    assert "weights" not in narrowed(load_results(done.out), "detector", ["knn"]).timings


@pytest.mark.slow
def test_deep_cards_count_their_parameters_and_epochs(need, tmp_path):
    need(find_spec("torch"), "torch")
    tccm = {"hidden_size": 4, "time_size": 2, "max_steps": 5, "batch_size": 45}
    short = {
        "tccm": ("runner.detectors.methods.tccm.TCCM", tccm),
        "autoencoder": ("pyod.models.auto_encoder.AutoEncoder", {"epoch_num": 2, "verbose": 0}),
        "deep_svdd": ("pyod.models.deep_svdd.DeepSVDD", {"epochs": 2, "verbose": 0}),
        "lunar": ("pyod.models.lunar.LUNAR", {"n_epochs": 2}),
        "dif": ("pyod.models.dif.DIF", {"n_ensemble": 2}),
    }
    cards = {name: {"target": target, "params": params} for name, (target, params) in short.items()}
    table = benchmark(cards, "wine", seeds=0, store=tmp_path, jobs=1).table("measurements")
    # 90 rows make two batches. The layers map 13 columns and the time to 4, 4 and 13 values.
    assert list(table.loc["tccm", ["steps", "epochs", "parameters"]]) == [
        5,
        2.5,
        16 * 4 + 5 * 4 + 5 * 13,
    ]
    assert list(table["epochs"].fillna(0))[1:] == [2, 2, 2, 0]
    assert (table["parameters"] > 100).all()


def test_the_time_left_is_learned_for_each_detector():
    """A card's `effort` calls the first detector's fits long, but it is the second's that are."""
    quick, slow = Step("quick", 1e6), Step("slow", 1e3)
    forecast = Forecast([quick] * 10 + [slow] * 10)
    for _ in range(8):
        forecast.add(quick, 1)
    assert (forecast.seconds_left(elapsed=8), forecast.knows_every_kind) == (2, False)
    forecast.add(slow, 60)
    assert (forecast.seconds_left(elapsed=68), forecast.knows_every_kind) == (2 + 9 * 60, True)
    assert forecast.seconds_left(elapsed=34) == (2 + 9 * 60) / 2  # as on two workers
