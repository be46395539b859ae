# Train on half of the inliers, and score the other inliers and all outliers.
target: runner.protocols.drawn.Novelty
description: "{train_size} of inliers for training, all other rows for scoring"
test_size: 0.5
