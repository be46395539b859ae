# Feature bagging: LOF on random subspaces.
feature_bagging:
  target: pyod.models.feature_bagging.FeatureBagging
  name: FB
  effort: 100
  citation: lazarevic2005feature
