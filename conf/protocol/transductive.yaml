# Train on all rows, and rank them by their training scores.
target: runner.protocols.drawn.Transductive
description: all rows for training, ranked by their training scores
