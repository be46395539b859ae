# Distance to the k-th nearest neighbour.
knn:
  target: pyod.models.knn.KNN
  name: KNN
  family: classical
  deterministic: true
  shares_neighbours: true
  effort: 10
  citation: ramaswamy2000efficient
  # FoMo-0D tries 5 to 50. On OddBench's design sets, 1 does best.
  search:
    n_neighbors: [1, 2, 5, 10, 20, "min(50, n_rows - 1)"]
