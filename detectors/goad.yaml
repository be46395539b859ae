# Classification of random transformations; our implementation, which needs torch.
goad:
  target: runner.detectors.methods.goad.GOAD
  name: GOAD
  family: deep
  warm_up: true
  effort: 2000
  citation: bergman2020classification
  # Our choice: the default, scaled up and down.
  search:
    learning_rate: [0.0003, 0.001, 0.003]
