# Cook's distance.
cd:
  target: pyod.models.cd.CD
  name: CD
  family: classical
  scoring: batch
  rescales_each_batch: true
  deterministic: true
  effort: 30
  citation: cook1977detection
