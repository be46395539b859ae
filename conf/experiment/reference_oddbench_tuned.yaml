# @package _global_
# The fits behind the board oddbench_tuned; needs torch.
defaults:
  - reference_oddbench
  - /board/tuned
  - _self_

name: oddbench_tuned
