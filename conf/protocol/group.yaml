# Split by the groups in protocol.column, so that none is on both sides.
target: runner.protocols.recorded.ByGroup
description: "{train_size} of groups for training, {test_size} for scoring"
test_size: 0.3
