# One-class support vector machine.
ocsvm:
  target: pyod.models.ocsvm.OCSVM
  name: OCSVM
  family: classical
  deterministic: true
  effort: 50
  citation: scholkopf2001estimating
  # On OddBench's design sets, narrow kernels and a small nu do well. auto is 1 / n_features.
  search:
    gamma: [auto, 3 / n_features, 10 / n_features, 30 / n_features]
    nu: [0.1, 0.5]
    threshold_folds: 3  # some of these settings fit their training rows far better than new ones
