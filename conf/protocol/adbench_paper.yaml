# The ADBench paper's resampling, which leaks test rows into training; for replication only.
target: runner.protocols.papers.ADBenchPaper
description: >-
  datasets under 1,000 rows are copied up to 1,000 before the split, so most of their scored rows
  are also training rows; those over 10,000 are sampled to 10,000; {train_size} of rows for
  training, {test_size} for scoring, {stratified}
test_size: 0.3
min_outliers: 1
