# Connectivity-based outlier factor.
cof:
  target: pyod.models.cof.COF
  name: COF
  scoring: ignores_training
  max_rows: 20000  # holds all pairwise distances
  effort: 500
  citation: tang2002enhancing
