# Cook's distance.
cd:
  target: pyod.models.cd.CD
  name: CD
  scoring: batch
  deterministic: true
  effort: 30
  citation: cook1977detection
