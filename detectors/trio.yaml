# Our detector for training on inliers. It was designed on OddBench's design sets.
trio:
  target: runner.detectors.methods.trio.Trio
  name: Trio
  family: ensemble
  max_features: 4000  # its time grows with their cube
  effort: 30
  citation: outlierbench
