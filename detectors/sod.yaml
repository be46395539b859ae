# Subspace outlier degree.
sod:
  target: pyod.models.sod.SOD
  name: SOD
  family: classical
  scoring: ignores_training
  warm_up: true
  max_rows: 20000  # quadratic time
  effort: 500
  citation: kriegel2009outlier
  # Our choice: the defaults, and half of each.
  search:
    ref_set: [5, 10]
    alpha: [0.4, 0.8]
