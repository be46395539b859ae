# Tails of each feature's empirical distribution.
ecod:
  target: pyod.models.ecod.ECOD
  name: ECOD
  family: classical
  scoring: batch
  deterministic: true
  warm_up: true
  effort: 2
  citation: li2023ecod
