# Histograms of random projections.
loda:
  target: pyod.models.loda.LODA
  name: LODA
  effort: 3
  citation: pevny2016loda
