# Histogram-based outlier score.
hbos:
  target: pyod.models.hbos.HBOS
  name: HBOS
  deterministic: true
  warm_up: true
  effort: 1
  citation: goldstein2012histogram
