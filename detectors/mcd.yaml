# Mahalanobis distance under the minimum covariance determinant, with a small ridge added.
mcd:
  target: runner.detectors.methods.mcd.RegularisedMCD
  name: MCD
  needs_more_rows_than_features: true
  effort: 100
  citation: >-
    Rousseeuw and Van Driessen (1999). A fast algorithm for the minimum covariance determinant
    estimator. Technometrics 41(3).
