# Train on the earlier rows, by protocol.column or in file order, and score the later ones.
target: runner.protocols.recorded.ByTime
description: "the first {train_size} of rows for training, the last {test_size} for scoring"
test_size: 0.3
