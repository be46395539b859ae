# Isolation forest.
iforest:
  target: pyod.models.iforest.IForest
  name: IForest
  family: classical
  effort: 10
  citation: liu2008isolation
  # Bouman, Bukhsh and Heskes (2024) try 128 to 1,024. auto is 256.
  search:
    max_samples: ["min(64, n_rows)", "min(128, n_rows)", auto, "min(512, n_rows)", "min(1024, n_rows)"]
