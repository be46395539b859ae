max_f1:
  target: runner.metrics.ranking.max_f1
  name: Max F1 (uses labels)
  meaning: the best F1 over all thresholds
  place: 5
