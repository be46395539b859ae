# @package _global_
# The fits behind the board dev_holdout; needs torch.
defaults:
  - reference_dev
  - override /protocol: holdout
  - _self_

name: dev_holdout
