letter:
  bundled: letter.npz
  source: UCI Letter Recognition
  citation: frey1991letter
  recipe: >-
    From mlbench's LetterRecognition. 1,500 images of A, B and C are the inliers and 100 of the
    other letters the outliers, both drawn at random.
  rows: 1600
  features: 16
  outliers: 100
