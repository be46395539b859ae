# @package _global_
# The fits behind the board oddbench_holdout_tuned; needs torch.
defaults:
  - reference_oddbench
  - /board/tuned
  - override /protocol: holdout
  - override /detectors:
      [iforest, lof, knn, ocsvm, hbos, ecod, copod, pca, cblof, loda, mcd, inne, gmm,
       feature_bagging, sampling, dte_np, eif, egmm, autoencoder, deep_svdd, ensemble,
       kde, max_z, trio, trimmed, dif, tccm]
  - _self_

name: oddbench_holdout_tuned
