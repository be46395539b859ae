# Time-conditioned contraction matching; our implementation, which needs torch.
tccm:
  target: runner.detectors.methods.tccm.TCCM
  name: TCCM
  family: deep
  warm_up: true
  threshold_folds: 2  # it fits few training rows far better than new ones
  effort: 600
  citation: li2025scalable
  # Our choice: the default, scaled up and down.
  search:
    learning_rate: [0.0015, 0.005, 0.015]
