precision:
  target: runner.metrics.confusion.precision
  needs: flags
  name: Precision
  meaning: share of flagged rows that are outliers
  place: 8
