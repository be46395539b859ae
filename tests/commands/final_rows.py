"""A protocol that makes a benchmark train on the rows of a final fit."""

import numpy as np

from runner.protocols.protocol import Protocol, Split, shuffled


class OnAllTrainingRows(Protocol):
    """Train on all of the sample that the protocol of the same name could, and score every row."""

    takes_column = True

    def splits(self, dataset, rows, seed):
        if self.card.name == "novelty":
            rows = rows[~dataset.y[rows]]
        if self.card.name == "given":
            rows = rows[self.fixed_training(dataset)[rows]]
        return [Split(shuffled(rows, 0), np.arange(len(dataset.y)))]

    def fixed_training(self, dataset):
        return self.column_of(dataset) == "train" if self.card.column else np.zeros_like(dataset.y)
