pr_auc:
  target: runner.metrics.ranking.pr_auc
  name: PR-AUC
  meaning: average precision, step-wise
  chance: outlier_share
  place: 2
