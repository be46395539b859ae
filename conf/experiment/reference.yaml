# @package _global_
# The fits behind the untuned boards of ADBench; needs torch.
defaults:
  - adbench
  - override /detectors:
      [iforest, lof, knn, ocsvm, hbos, ecod, copod, pca, cblof, loda, mcd, inne, gmm,
       feature_bagging, sampling, dte_np, eif, egmm, autoencoder, deep_svdd]
  # The 43 whose files are pinned by a checksum.
  - override /datasets:
      [adbench_aloi, adbench_annthyroid, adbench_breastw, adbench_campaign, adbench_cardio,
       adbench_cardiotocography, adbench_celeba, adbench_cover, adbench_donors, adbench_fault,
       adbench_glass, adbench_hepatitis, adbench_http, adbench_internetads, adbench_ionosphere,
       adbench_landsat, adbench_letter, adbench_lymphography, adbench_magic_gamma,
       adbench_mammography, adbench_mnist, adbench_musk, adbench_optdigits, adbench_pageblocks,
       adbench_pendigits, adbench_pima, adbench_satellite, adbench_satimage-2, adbench_shuttle,
       adbench_skin, adbench_smtp, adbench_spambase, adbench_stamps, adbench_thyroid,
       adbench_vertebral, adbench_vowels, adbench_waveform, adbench_wbc, adbench_wdbc,
       adbench_wilt, adbench_wine, adbench_wpbc, adbench_yeast]
  - _self_

name: adbench_${protocol.name}
