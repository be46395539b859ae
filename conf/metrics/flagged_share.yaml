flagged_share:
  target: runner.metrics.confusion.flagged_share
  needs: flags
  name: Share flagged
  meaning: share of scored rows that are flagged
  higher_is_better: null
  place: 17
