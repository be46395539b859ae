# PyOD's 2019 benchmark: a 60/40 split that is not stratified.
target: runner.protocols.drawn.Holdout
description: "{train_size} of rows for training, {test_size} for scoring, {stratified}"
test_size: 0.4
stratify: false
min_outliers: 1  # the paper kept splits with a single outlier to score
