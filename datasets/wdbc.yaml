wdbc:
  bundled: wdbc.npz
  source: UCI Breast Cancer Wisconsin (Diagnostic)
  citation: street1993nuclear
  recipe: >-
    From scikit-learn's breast_cancer. Benign tumours are the inliers; 21 malignant ones, drawn at
    random, are the outliers.
  rows: 378
  features: 30
  outliers: 21
