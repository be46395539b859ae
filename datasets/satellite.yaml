satellite:
  bundled: satellite.npz
  source: UCI Statlog (Landsat Satellite)
  citation: srinivasan1993statlog
  recipe: >-
    From mlbench's Satellite. The three smallest classes (damp grey soil, cotton crop and
    vegetation stubble) are the outliers; the other three are the inliers.
  rows: 6435
  features: 36
  outliers: 2036
