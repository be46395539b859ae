# Angle-based outlier detection, over nearest neighbours.
abod:
  target: pyod.models.abod.ABOD
  name: ABOD
  family: classical
  warm_up: true
  effort: 100
  citation: kriegel2008angle
  # Our choice: the default, scaled up. 3 fails on a quarter of OddBench's design sets.
  search:
    n_neighbors: [5, 10, 20]
