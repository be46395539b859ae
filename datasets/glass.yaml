glass:
  bundled: glass.npz
  source: UCI Glass Identification
  citation: german1987glass
  recipe: >-
    From mlbench's Glass. The rarest type, 6, gives the outliers; the other types are the inliers.
  rows: 214
  features: 9
  outliers: 9
