# Deviation network, trained on the revealed labels; our implementation, which needs torch.
devnet:
  target: runner.detectors.methods.devnet.DeviationNetwork
  name: DevNet
  family: deep
  needs_labels: true
  effort: 100
  citation: pang2019deep
