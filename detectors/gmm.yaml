# Likelihood under a Gaussian mixture.
gmm:
  target: pyod.models.gmm.GMM
  name: GMM
  effort: 2
  citation: aggarwal2015outlier
