fpr:
  target: runner.metrics.confusion.fpr
  needs: flags
  name: False-positive rate
  meaning: share of inliers that are flagged
  higher_is_better: false
  place: 11
