"""An ensemble of Gaussian mixtures, after Emmott, Das, Dietterich, Fern and Wong (2013)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pyod.models.base import BaseDetector
from sklearn.mixture import GaussianMixture
from sklearn.utils import check_array, check_random_state

from runner.arrays import Floats


@dataclass(eq=False, repr=False)
class EGMM(BaseDetector):  # type: ignore[misc]
    """Score a row by its mean negative log density under many Gaussian mixtures.

    A mixture of each size in `component_counts` is fitted to each bootstrap sample. A size is
    dropped if its mean out-of-bag log density falls short of the best by more than `tolerance`
    of that best. A training row is scored by the mixtures whose sample left it out.

    On few rows the larger mixtures overfit, and often only the size 1 is kept. The detector is
    then a single bagged Gaussian. `kept_counts_` lists the kept sizes. The default sizes are not
    known to be those of the paper.
    """

    component_counts: Sequence[int] = (1, 2, 3, 4, 5, 6)
    n_bootstraps: int = 15
    tolerance: float = 0.15
    reg_covar: float = 1e-6
    contamination: float = 0.1
    random_state: int | None = None

    def __post_init__(self) -> None:
        super().__init__(self.contamination)

    def fit(self, X: Floats, y: None = None) -> Self:
        X = check_array(X, dtype=np.float64)
        self._set_n_classes(y)
        rng = check_random_state(self.random_state)
        samples = rng.randint(len(X), size=(self.n_bootstraps, len(X)))
        out_of_bag = np.array([np.bincount(sample, minlength=len(X)) == 0 for sample in samples])
        # The few rows that are in every sample can only be scored by mixtures that saw them.
        may_score = out_of_bag | ~out_of_bag.any(axis=0)

        mixtures, log_densities = {}, {}
        for count in self.component_counts:
            mixtures[count] = [
                GaussianMixture(count, reg_covar=self.reg_covar, random_state=rng).fit(X[sample])
                for sample in samples
            ]
            by_sample = [mixture.score_samples(X) for mixture in mixtures[count]]
            log_densities[count] = np.mean(by_sample, axis=0, where=may_score)

        means = {count: values.mean() for count, values in log_densities.items()}
        best = max(means.values())
        least = best - self.tolerance * abs(best)
        self.kept_counts_ = [count for count, mean in means.items() if mean >= least]
        self.mixtures_ = [mixture for count in self.kept_counts_ for mixture in mixtures[count]]
        self.decision_scores_ = -np.mean([log_densities[n] for n in self.kept_counts_], axis=0)
        self._process_decision_scores()
        return self

    def decision_function(self, X: Floats) -> Floats:
        total = sum(mixture.score_samples(X) for mixture in self.mixtures_)
        return np.asarray(-total / len(self.mixtures_))
