# Exact Gaussian kernel density, with each training row left out of its own score.
kde:
  target: runner.detectors.methods.kde.LeaveOneOutKDE
  name: KDE
  family: classical
  deterministic: true
  effort: 100
  citation: parzen1962estimation
  # Our choice: the default, scaled up and down, and Scott's rule.
  search:
    bandwidth: [0.05, 0.1, 0.2, 0.5, 1.0, 2.0, scott]
