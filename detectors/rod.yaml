# Rotation-based outlier detection.
rod:
  target: pyod.models.rod.ROD
  name: ROD
  family: classical
  scoring: batch
  rescales_each_batch: true
  deterministic: true
  warm_up: true
  max_features: 40  # visits every triple of features
  effort: 1000
  citation: almardeny2020novel
