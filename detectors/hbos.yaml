# Histogram-based outlier score.
hbos:
  target: pyod.models.hbos.HBOS
  name: HBOS
  family: classical
  deterministic: true
  warm_up: true
  effort: 1
  citation: goldstein2012histogram
  # Our choice: the default, scaled up and down.
  search:
    n_bins: [5, 10, 20, 50, 100]
