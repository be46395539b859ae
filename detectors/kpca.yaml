# Reconstruction error of kernel PCA.
kpca:
  target: pyod.models.kpca.KPCA
  name: KPCA
  family: classical
  params: {n_components: 8}  # with every component kept, training scores are rounding noise
  max_rows: 15000  # holds several copies of the kernel matrix
  effort: 200
  citation: hoffmann2007kernel
  # Our choice: the default, scaled up and down. null is 1 / n_features.
  search:
    gamma: [0.1 / n_features, null, 10 / n_features]
    n_components: [8, "min(32, n_rows // 2)"]
