digits:
  bundled: digits.npz
  source: UCI Optical Recognition of Handwritten Digits
  citation: alpaydin1998cascading
  recipe: >-
    From scikit-learn's digits. The digits 1 to 9 are the inliers; 50 zeros, drawn at random, are
    the outliers. The 11 pixels that are almost always blank are dropped.
  rows: 1669
  features: 53
  outliers: 50
