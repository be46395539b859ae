# @package _global_
# The fits behind the board oddbench_tuned; needs torch.
defaults:
  - reference_oddbench
  - /board/tuned
  - override /detectors:
      [iforest, lof, knn, ocsvm, hbos, ecod, copod, pca, cblof, loda, mcd, inne, gmm,
       feature_bagging, sampling, dte_np, eif, egmm, autoencoder, deep_svdd, ensemble,
       kde, max_z, trio, trimmed, dif, tccm, icl, dte_c, lunar, slad, goad, mcm, neutral, drl]
  - _self_

name: oddbench_tuned
