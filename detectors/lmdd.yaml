# Linear method for deviation detection.
lmdd:
  target: pyod.models.lmdd.LMDD
  name: LMDD
  family: classical
  scoring: ignores_training
  warm_up: true
  max_rows: 5000  # quadratic time, 50 times over
  effort: 2000
  citation: arning1996linear
  # All of PyOD's measures.
  search:
    dis_measure: [aad, var, iqr]
