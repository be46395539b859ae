# Diffusion time estimation by a classifier; our implementation, which needs torch.
dte_c:
  target: runner.detectors.methods.dte_c.CategoricalDTE
  name: DTE-C
  family: deep
  warm_up: true
  effort: 2000
  citation: livernoche2024diffusion
  # Our choice: the default, and faster training.
  search:
    learning_rate: [0.0001, 0.001]
