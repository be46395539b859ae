vehicle:
  bundled: vehicle.npz
  source: UCI Statlog (Vehicle Silhouettes)
  citation: siebert1987vehicle
  recipe: >-
    From mlbench's Vehicle. Buses, Opels and Saabs are the inliers; 40 vans, drawn at random, are
    the outliers.
  rows: 687
  features: 18
  outliers: 40
