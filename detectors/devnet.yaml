# Deviation network, trained on the revealed labels; our implementation, which needs torch.
devnet:
  target: runner.detectors.methods.devnet.DeviationNetwork
  name: DevNet
  needs_labels: true
  effort: 100
  citation: >-
    Pang, Shen and van den Hengel (2019). Deep anomaly detection with deviation networks. KDD.
