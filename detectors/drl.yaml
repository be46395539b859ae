# Decomposed representation learning; our implementation, which needs torch.
drl:
  target: runner.detectors.methods.drl.DRL
  name: DRL
  family: deep
  warm_up: true
  threshold_folds: 2  # it fits few training rows far better than new ones
  effort: 2000
  citation: ye2025drl
  # Our choice: the default, scaled up and down.
  search:
    learning_rate: [0.005, 0.015, 0.05]
