# Local outlier factor.
lof:
  target: pyod.models.lof.LOF
  name: LOF
  family: classical
  deterministic: true
  shares_neighbours: true
  effort: 15
  citation: breunig2000lof
  # Bouman, Bukhsh and Heskes (2024) try 5 to 29. We add a larger one.
  search:
    n_neighbors: [5, 10, 20, 29, "min(60, n_rows - 1)"]
