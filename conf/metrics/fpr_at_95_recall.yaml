fpr_at_95_recall:
  target: runner.metrics.ranking.fpr_at_95_recall
  name: FPR at 95% recall
  meaning: share of inliers flagged once 95% of outliers are
  higher_is_better: false
  place: 19
