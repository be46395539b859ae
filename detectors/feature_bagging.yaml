# Feature bagging: LOF on random subspaces.
feature_bagging:
  target: pyod.models.feature_bagging.FeatureBagging
  name: FB
  family: ensemble
  effort: 100
  citation: lazarevic2005feature
  # Our choice: more members, and both of PyOD's combinations.
  search:
    n_estimators: [10, 30]
    combination: [average, max]
