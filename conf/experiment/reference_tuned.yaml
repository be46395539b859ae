# @package _global_
# The fits behind the tuned boards of ADBench; needs torch.
defaults:
  - reference
  - /board/tuned
  - override /detectors:
      [iforest, lof, knn, ocsvm, hbos, ecod, copod, pca, cblof, loda, mcd, inne, gmm,
       feature_bagging, sampling, dte_np, eif, egmm, autoencoder, deep_svdd, ensemble]
  - _self_

name: adbench_${protocol.name}_tuned
