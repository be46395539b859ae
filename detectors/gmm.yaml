# Likelihood under a Gaussian mixture.
gmm:
  target: pyod.models.gmm.GMM
  name: GMM
  family: classical
  effort: 2
  citation: aggarwal2015outlier
  # Bouman, Bukhsh and Heskes (2024) try 2 to 14 components. The regularisation is our choice.
  search:
    n_components: [1, 2, 6, 14]
    reg_covar: [0.000001, 0.01]
    threshold_folds: 3  # some of these settings fit their training rows far better than new ones
