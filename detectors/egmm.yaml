# Mean log density under an ensemble of Gaussian mixtures; our implementation.
egmm:
  target: runner.detectors.methods.egmm.EGMM
  name: EGMM
  effort: 300
  citation: emmott2013systematic
