adjusted_precision_at_n:
  target: runner.metrics.ranking.adjusted_precision_at_n
  name: Adjusted precision at N
  meaning: precision at N, rescaled so that chance is 0
  place: 7
