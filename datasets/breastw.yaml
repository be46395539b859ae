breastw:
  bundled: breastw.npz
  source: UCI Breast Cancer Wisconsin (Original)
  citation: wolberg1990multisurface
  recipe: >-
    From mlbench's BreastCancer. Benign samples are the inliers and malignant ones the outliers.
    The id and the 16 rows with a gap are dropped.
  rows: 683
  features: 9
  outliers: 239
