# Diffusion time estimation by a classifier; our implementation, which needs torch.
dte_c:
  target: runner.detectors.methods.dte_c.CategoricalDTE
  name: DTE-C
  warm_up: true
  effort: 5000
  citation: livernoche2024diffusion
