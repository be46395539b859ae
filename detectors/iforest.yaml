# Isolation forest.
iforest:
  target: pyod.models.iforest.IForest
  name: IForest
  effort: 10
  citation: liu2008isolation
