wine:
  bundled: wine.npz
  source: UCI Wine
  citation: aeberhard1992wine
  recipe: >-
    From scikit-learn's wine. The second and third cultivars are the inliers; 10 wines of the
    first, drawn at random, are the outliers.
  rows: 129
  features: 13
  outliers: 10
