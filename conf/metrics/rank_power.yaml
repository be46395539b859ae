rank_power:
  target: runner.metrics.ranking.rank_power
  name: Rank-power
  meaning: how high the outliers within the top N stand
  place: 3
