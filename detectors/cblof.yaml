# Cluster-based local outlier factor.
cblof:
  target: pyod.models.cblof.CBLOF
  name: CBLOF
  warm_up: true
  effort: 3
  citation: he2003discovering
