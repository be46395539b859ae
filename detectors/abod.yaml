# Angle-based outlier detection, over nearest neighbours.
abod:
  target: pyod.models.abod.ABOD
  name: ABOD
  warm_up: true
  effort: 100
  citation: kriegel2008angle
