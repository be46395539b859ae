# @package _global_
# The fits behind the board adbench_holdout_tuned; needs torch.
defaults:
  - reference
  - /board/tuned
  - override /detectors:
      [iforest, lof, knn, ocsvm, hbos, ecod, copod, pca, cblof, loda, mcd, inne, gmm,
       feature_bagging, sampling, dte_np, eif, egmm, autoencoder, deep_svdd, ensemble,
       kde, max_z, trio, trimmed, dif, tccm]
  - _self_

name: adbench_${protocol.name}_tuned
