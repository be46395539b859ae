# Cluster-based local outlier factor, in the unweighted variant (u-CBLOF) that is PyOD's default.
cblof:
  target: pyod.models.cblof.CBLOF
  name: CBLOF
  family: classical
  warm_up: true
  effort: 3
  citation: he2003discovering
  # Our choice: the default, scaled up. 4 fails on a third of OddBench's design sets.
  search:
    n_clusters: [8, 16, "min(32, n_rows // 2)"]
