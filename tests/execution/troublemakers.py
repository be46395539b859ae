"""Detectors as a user might write them, one sound and the rest each with a fault."""

import itertools
import multiprocessing
import os
import sys
import time
from pathlib import Path

import numpy as np


class Sound:
    def fit(self, X):
        self.centre = X.mean(axis=0)

    def decision_function(self, X):
        return np.linalg.norm(X - self.centre, axis=1)


class Raises(Sound):
    def fit(self, X):
        raise RuntimeError(f"no luck with {object()} in {__file__}")


class Garbles(Sound):
    def fit(self, X):
        raise ValueError("caf\udce9\0\x1b[31mred\abell")


class Exits(Sound):
    def fit(self, X):
        sys.exit(3)


class Segfaults(Sound):
    def fit(self, X):
        import ctypes  # only here, as no detector that imports it is stored

        ctypes.string_at(0)


class Killed(Sound):
    def fit(self, X):
        os.kill(os.getpid(), 9)


class Hangs(Sound):
    def fit(self, X):
        sum(itertools.count())  # native code, which never lets a signal handler or thread run


class Waits(Sound):
    """Says that it has started, and goes on once the file of the variable GATE exists."""

    def fit(self, X):
        Path(f"{os.environ['GATE']}.reached").touch()
        while not Path(os.environ["GATE"]).exists():
            time.sleep(0.1)
        Sound.fit(self, X)


class HangsUntilReleased(Hangs):
    def fit(self, X):
        if not Path("released").exists():
            Path("hanging").touch()
            Hangs.fit(self, X)
        Sound.fit(self, X)


class Slow(Sound):
    def fit(self, X):
        Path("fitting").touch()
        time.sleep(0.3)
        super().fit(X)


class ImportsLate(Sound):
    def fit(self, X):
        import late_helper  # noqa: F401

        super().fit(X)


class Greedy(Sound):
    def fit(self, X):
        self.hoard = np.ones(100_000_000)
        time.sleep(0.5)
        super().fit(X)


class Mutates(Sound):
    def fit(self, X):
        super().fit(X)
        X[:] = 0

    def decision_function(self, X):
        scores = super().decision_function(X)
        X[:] = 0
        return scores


class NotANumber(Sound):
    def decision_function(self, X):
        return np.where(np.arange(len(X)) == 3, np.nan, X[:, 0])


class Overflows(Sound):
    def decision_function(self, X):
        return np.nan_to_num(np.where(np.arange(len(X)) == 3, np.inf, X[:, 0]))


class OverflowsInTraining(Sound):
    def fit(self, X):
        super().fit(X)
        self.decision_scores_ = np.where(np.arange(len(X)) < 5, 1.7e308, X[:, 0])


class Constant(Sound):
    def decision_function(self, X):
        return np.ones(len(X))


class WrongShape(Sound):
    def decision_function(self, X):
        return X


class Unseeded(Sound):
    def decision_function(self, X):
        return np.random.random(len(X))


class Prints(Sound):
    def fit(self, X):
        print("epoch\n" * 5000, flush=True)
        print("unfinished", end="")
        return super().fit(X)


class MeetsTheWalltime(Sound):
    """The first time, as SLURM ends a job: every process is signalled, here the fit's first."""

    def fit(self, X):
        if not Path("walltime").exists():
            Path("walltime").touch()
            job = Path("jobs").read_text().split()[0]
            os.system(f"setsid -f bash -c 'sleep 0.3; kill -TERM -- -{job}' & sleep 0.1")
            os.kill(os.getpid(), 15)
        super().fit(X)


class RefusesItsInput(Sound):
    def fit(self, X):
        from runner.metrics import roc_auc

        roc_auc([0, 2], [0, 1])  # raises a UserError


def _send_centre(X, queue):
    queue.put(X.mean(axis=0))


class StartsAProcess(Sound):
    method = None

    def fit(self, X):
        context = multiprocessing.get_context(self.method) if self.method else multiprocessing
        queue = context.Queue()
        context.Process(target=_send_centre, args=(X, queue)).start()
        self.centre = queue.get(timeout=60)


class SpawnsAProcess(StartsAProcess):
    method = "spawn"


class HasADataLoader(Sound):
    def fit(self, X):
        from torch.utils.data import DataLoader

        super().fit(np.vstack(list(DataLoader(X, batch_size=16, num_workers=1))))
