precision_at_n:
  target: runner.metrics.ranking.precision_at_n
  name: Precision at N
  meaning: share of outliers in the top N; by default, F1 at the true number of outliers
  chance: outlier_share
  place: 4
