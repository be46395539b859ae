shuttle:
  bundled: shuttle.npz
  source: UCI Statlog (Shuttle)
  citation: catlett-shuttle
  recipe: >-
    From mlbench's Shuttle. 4,900 rows of Rad.Flow are the inliers and 100 of the five rarest
    classes the outliers, both drawn at random. The class High is left out.
  rows: 5000
  features: 9
  outliers: 100
