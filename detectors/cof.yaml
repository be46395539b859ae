# Connectivity-based outlier factor.
cof:
  target: pyod.models.cof.COF
  name: COF
  scoring: ignores_training
  max_rows: 20000  # holds all pairwise distances
  effort: 500
  citation: >-
    Tang, Chen, Fu and Cheung (2002). Enhancing effectiveness of outlier detections for low
    density patterns. PAKDD.
