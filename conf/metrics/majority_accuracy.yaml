majority_accuracy:
  target: runner.metrics.confusion.majority_share
  needs: flags
  name: Majority accuracy
  meaning: accuracy of guessing the larger class
  higher_is_better: null
  place: 14
