ionosphere:
  bundled: ionosphere.npz
  source: UCI Ionosphere
  citation: sigillito1989classification
  recipe: >-
    From mlbench's Ionosphere. Good radar returns are the inliers and bad ones the outliers. The
    first two columns, constant among the inliers, are dropped.
  rows: 351
  features: 32
  outliers: 126
