# XGBoost on the features and on 41 detectors' scores, with the revealed labels; needs xgboost.
xgbod:
  target: pyod.models.xgbod.XGBOD
  name: XGBOD
  family: ensemble
  params: {verbosity: 0}
  needs_labels: true
  effort: 2000
  citation: zhao2018xgbod
