# Graph neural network over nearest neighbours; needs torch.
lunar:
  target: pyod.models.lunar.LUNAR
  name: LUNAR
  family: deep
  warm_up: true
  takes_any_gpu: true
  effort: 500
  citation: goodge2022lunar
  # Our choice: the default, scaled up and down.
  search:
    n_neighbours: [2, 5, 10, 20]
