# Mahalanobis distance under the minimum covariance determinant, with a small ridge added.
mcd:
  target: runner.detectors.methods.mcd.RegularisedMCD
  name: MCD
  needs_more_rows_than_features: true
  effort: 100
  citation: rousseeuw1999fast
