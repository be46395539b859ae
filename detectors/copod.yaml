# Copula-based outlier detection.
copod:
  target: pyod.models.copod.COPOD
  name: COPOD
  family: classical
  scoring: batch
  deterministic: true
  warm_up: true
  effort: 2
  citation: li2020copod
