# Internal contrastive learning; our implementation, which needs torch.
icl:
  target: runner.detectors.methods.icl.ICL
  name: ICL
  family: deep
  warm_up: true
  threshold_folds: 2  # it fits its training rows far better than new ones
  effort: 5000
  citation: shenkar2022anomaly
  # Our choice: the default, scaled up and down.
  search:
    temperature: [0.01, 0.1, 1.0]
