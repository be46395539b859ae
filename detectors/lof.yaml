# Local outlier factor.
lof:
  target: pyod.models.lof.LOF
  name: LOF
  deterministic: true
  shares_neighbours: true
  effort: 15
  citation: >-
    Breunig, Kriegel, Ng and Sander (2000). LOF: identifying density-based local outliers. SIGMOD
    Record 29(2).
