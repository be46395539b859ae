# Median absolute deviation of a single feature.
mad:
  target: pyod.models.mad.MAD
  name: MAD
  family: classical
  deterministic: true
  max_features: 1
  effort: 1
  citation: iglewicz1993detect
