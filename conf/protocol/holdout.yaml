# Train on 70% of the rows, unlabelled, and score the rest.
target: runner.protocols.drawn.Holdout
description: "{train_size} of rows for training, {test_size} for scoring, {stratified}"
test_size: 0.3
stratify: true
