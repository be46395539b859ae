# Distance to the k-th nearest neighbour.
knn:
  target: pyod.models.knn.KNN
  name: KNN
  deterministic: true
  shares_neighbours: true
  effort: 10
  citation: >-
    Ramaswamy, Rastogi and Shim (2000). Efficient algorithms for mining outliers from large data
    sets. SIGMOD Record 29(2).
