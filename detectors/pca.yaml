# PyOD's weighted distance to the principal components.
pca:
  target: pyod.models.pca.PCA
  name: PCA
  family: classical
  effort: 1
  citation: shyu2003novel
  # Our choice: all, half or one of the components, with and without PyOD's weights.
  search:
    n_selected_components: [null, "max(1, n_features // 2)", 1]
    weighted: [true, false]
