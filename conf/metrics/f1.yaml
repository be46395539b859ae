f1:
  target: runner.metrics.confusion.f1
  needs: flags
  name: F1
  meaning: harmonic mean of precision and recall
  place: 12
