# Non-parametric diffusion time estimation; our implementation.
dte_np:
  target: runner.detectors.methods.dte_np.NonParametricDTE
  name: DTE-NP
  family: classical
  deterministic: true
  effort: 10
  citation: livernoche2024diffusion
  # FoMo-0D tries 5 to 50. On OddBench's design sets, kNN does best at 1.
  search:
    n_neighbors: [1, 2, 5, 10, 20, "min(50, n_rows - 1)"]
