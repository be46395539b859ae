# The DTE paper's resampling, which leaks scored rows into training; for replication only.
target: runner.protocols.papers.DTEPaper
description: >-
  datasets under 1,000 rows are copied up to 1,000 before the split, so most of their scored
  inliers are also training rows; those over 50,000 are sampled to 50,000; the first half of the
  inliers for training, all other rows for scoring
min_outliers: 1
