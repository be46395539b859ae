mcc:
  target: runner.metrics.confusion.mcc
  needs: flags
  name: MCC
  meaning: Matthews' correlation
  place: 16
