musk:
  bundled: musk.npz
  source: UCI Musk
  citation: chapman1994musk
  recipe: >-
    From kernlab's musk. Musks are the inliers; 20 rows of non-musks, drawn at random, are the
    outliers.
  rows: 227
  features: 166
  outliers: 20
