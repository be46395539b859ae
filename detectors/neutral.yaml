# Neural transformation learning; our implementation, which needs torch.
neutral:
  target: runner.detectors.methods.neutral.NeuTraL
  name: NeuTraL
  family: deep
  warm_up: true
  threshold_folds: 2  # it fits few training rows far better than new ones
  effort: 2000
  citation: qiu2021neural
  # Our choice: the default, scaled up and down.
  search:
    learning_rate: [0.0003, 0.001, 0.003]
