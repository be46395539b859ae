# Gradient-boosted trees, trained on the revealed labels; needs xgboost.
xgboost:
  target: xgboost.XGBClassifier
  name: XGBoost
  family: classical
  params: {n_jobs: 1, verbosity: 0}
  needs_labels: true
  citation: chen2016xgboost
