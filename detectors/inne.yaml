# Isolation by nearest-neighbour ensembles.
inne:
  target: pyod.models.inne.INNE
  name: INNE
  effort: 15
  citation: bandaragoda2018isolation
