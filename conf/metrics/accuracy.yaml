accuracy:
  target: runner.metrics.confusion.accuracy
  needs: flags
  name: Accuracy
  meaning: share of rows classed correctly
  chance: majority_accuracy
  place: 13
