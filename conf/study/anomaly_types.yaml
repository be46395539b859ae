# Synthetic outliers of each kind. The key anomaly_types chooses it too.
target: runner.studies.anomaly_types.AnomalyTypes
params:
  kinds: [local, cluster, global, dependency]
