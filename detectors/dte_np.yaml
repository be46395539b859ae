# Non-parametric diffusion time estimation; our implementation.
dte_np:
  target: runner.detectors.methods.dte_np.NonParametricDTE
  name: DTE-NP
  deterministic: true
  effort: 10
  citation: livernoche2024diffusion
