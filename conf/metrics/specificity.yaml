specificity:
  target: runner.metrics.confusion.specificity
  needs: flags
  name: Specificity
  meaning: share of inliers that are not flagged
  place: 10
