# Mahalanobis distance under the minimum covariance determinant, with a small ridge added.
mcd:
  target: runner.detectors.methods.mcd.RegularisedMCD
  name: MCD
  family: classical
  needs_more_rows_than_features: true
  effort: 30
  citation: rousseeuw1999fast
  # Bouman, Bukhsh and Heskes (2024) try 0.6 to 0.9. null is about a half.
  search:
    support_fraction: [null, 0.6, 0.7, 0.8, 0.9]
