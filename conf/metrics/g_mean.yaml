g_mean:
  target: runner.metrics.confusion.g_mean
  needs: flags
  name: G-mean
  meaning: square root of recall times specificity
  place: 15
