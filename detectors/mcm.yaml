# Masked cell modelling; our implementation, which needs torch.
mcm:
  target: runner.detectors.methods.mcm.MCM
  name: MCM
  family: deep
  warm_up: true
  effort: 2000
  citation: yin2024mcm
  # Our choice: the default, scaled up and down.
  search:
    learning_rate: [0.001, 0.01, 0.05]
