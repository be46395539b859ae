# Gradient-boosted trees, trained on the revealed labels; needs lightgbm.
lightgbm:
  target: lightgbm.LGBMClassifier
  name: LightGBM
  family: classical
  params: {n_jobs: 1, verbose: -1}
  needs_labels: true
  citation: ke2017lightgbm
