# Isolation forest with sloped cuts; our implementation.
eif:
  target: runner.detectors.methods.eif.ExtendedIsolationForest
  name: EIF
  effort: 30
  citation: hariri2021extended
