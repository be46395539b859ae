# Deep one-class classification; needs torch.
deep_svdd:
  target: pyod.models.deep_svdd.DeepSVDD
  name: DeepSVDD
  family: deep
  params: {verbose: 0}
  warm_up: true
  effort: 500
  citation: ruff2018deep
  # Our choice: the default, with less training and with faster training.
  search:
    epochs: [20, 100]
    learning_rate: [0.0001, 0.001]
