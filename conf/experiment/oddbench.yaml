# @package _global_
# 13 detectors on OddBench's 690 datasets with their own splits, sampled to 10,000 rows.
defaults:
  - adbench
  - override /datasets: [oddbench]
  - override /protocol: given
  - _self_

seeds: [0]
