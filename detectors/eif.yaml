# Isolation forest with sloped cuts; our implementation.
eif:
  target: runner.detectors.methods.eif.ExtendedIsolationForest
  name: EIF
  family: classical
  effort: 30
  citation: hariri2021extended
  # The isolation forest's.
  search:
    max_samples: [64, 128, 256, 512, 1024]
