# Angle-based outlier detection, over nearest neighbours.
abod:
  target: pyod.models.abod.ABOD
  name: ABOD
  warm_up: true
  effort: 100
  citation: >-
    Kriegel, Schubert and Zimek (2008). Angle-based outlier detection in high-dimensional data.
    KDD.
