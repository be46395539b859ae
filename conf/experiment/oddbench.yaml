# @package _global_
# 13 detectors on OddBench's 690 datasets with their own splits, sampled to 10,000 rows.
# They include the design sets. To leave those out, add '~datasets=[oddbench_dev]'.
defaults:
  - adbench
  - override /datasets: [oddbench]
  - override /protocol: given
  - _self_

seeds: [0]
