# Connectivity-based outlier factor.
cof:
  target: pyod.models.cof.COF
  name: COF
  family: classical
  scoring: ignores_training
  max_rows: 20000  # holds all pairwise distances
  effort: 500
  citation: tang2002enhancing
  # Our choice: the default, scaled up and down.
  search:
    n_neighbors: [5, 10, 20, "min(50, n_rows // 4)"]
