# Scale learning; our implementation, which needs torch.
slad:
  target: runner.detectors.methods.slad.SLAD
  name: SLAD
  family: deep
  warm_up: true
  threshold_folds: 2  # it fits few training rows far better than new ones
  effort: 5000
  citation: xu2023fascinating
  # Our choice: the default, scaled up and down.
  search:
    learning_rate: [0.0003, 0.001, 0.003]
