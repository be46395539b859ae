# Distance to the k-th nearest neighbour.
knn:
  target: pyod.models.knn.KNN
  name: KNN
  deterministic: true
  shares_neighbours: true
  effort: 10
  citation: ramaswamy2000efficient
