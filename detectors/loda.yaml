# Histograms of random projections.
loda:
  target: pyod.models.loda.LODA
  name: LODA
  family: classical
  effort: 3
  citation: pevny2016loda
  # Our choice: the default, scaled up and down.
  search:
    n_bins: [5, 10, 20, 50]
    n_random_cuts: [100, 500]
    threshold_folds: 3  # some of these settings fit their training rows far better than new ones
