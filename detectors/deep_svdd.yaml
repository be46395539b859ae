# Deep one-class classification; needs torch.
deep_svdd:
  target: pyod.models.deep_svdd.DeepSVDD
  name: DeepSVDD
  params: {verbose: 0}
  warm_up: true
  effort: 500
  citation: ruff2018deep
