# Our detector for training rows that hold outliers. It was designed on OddBench's design sets.
trimmed:
  target: runner.detectors.methods.trimmed.Trimmed
  name: Trimmed
  family: ensemble
  max_features: 4000  # its time grows with their cube
  effort: 10
  citation: outlierbench
