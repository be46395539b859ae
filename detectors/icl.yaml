# Internal contrastive learning; our implementation, which needs torch.
icl:
  target: runner.detectors.methods.icl.ICL
  name: ICL
  effort: 50000
  citation: shenkar2022anomaly
