# PyOD's weighted distance to the principal components.
pca:
  target: pyod.models.pca.PCA
  name: PCA
  effort: 1
  citation: shyu2003novel
