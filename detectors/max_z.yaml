# A row's largest absolute z-score: the rule that any method should beat.
max_z:
  target: runner.detectors.methods.max_z.MaxZ
  name: Max-z
  family: classical
  deterministic: true
  effort: 1
  citation: grubbs1969procedures
