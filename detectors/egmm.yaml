# Our ensemble of Gaussian mixtures of 1 to 6 components; on small data often one bagged Gaussian.
egmm:
  target: runner.detectors.methods.egmm.EGMM
  name: EGMM
  family: classical
  max_features: 1000  # its 315 full covariance matrices would take over 7 GB
  effort: 300
  citation: emmott2013systematic
  # Our choice: the default, and stronger regularisation.
  search:
    reg_covar: [0.000001, 0.0001, 0.01]
