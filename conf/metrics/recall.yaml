recall:
  target: runner.metrics.confusion.recall
  needs: flags
  name: Recall
  meaning: share of outliers that are flagged
  place: 9
