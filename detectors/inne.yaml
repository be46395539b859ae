# Isolation by nearest-neighbour ensembles.
inne:
  target: pyod.models.inne.INNE
  name: INNE
  family: classical
  effort: 3
  citation: bandaragoda2018isolation
  # Our choice: powers of two around the default. auto is 8.
  search:
    max_samples: [2, 4, auto, 16, "min(32, n_rows)", "min(64, n_rows)", "min(128, n_rows)"]
