# Internal contrastive learning; our implementation, which needs torch.
icl:
  target: runner.detectors.methods.icl.ICL
  name: ICL
  effort: 50000
  citation: >-
    Shenkar and Wolf (2022). Anomaly detection for tabular data with internal contrastive
    learning. ICLR.
