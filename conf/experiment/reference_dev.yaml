# @package _global_
# The fits behind the board dev; needs torch.
defaults:
  - oddbench
  - /board/tuned
  - override /datasets: [oddbench_dev]
  - override /detectors:
      [iforest, lof, knn, ocsvm, ecod, pca, inne, gmm, dte_np, ensemble, kde, max_z, trio, trimmed,
       lunar]
  - _self_

name: dev
max_rows: 2000
