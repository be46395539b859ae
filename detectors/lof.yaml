# Local outlier factor.
lof:
  target: pyod.models.lof.LOF
  name: LOF
  deterministic: true
  shares_neighbours: true
  effort: 15
  citation: breunig2000lof
