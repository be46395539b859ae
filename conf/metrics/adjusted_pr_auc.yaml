adjusted_pr_auc:
  target: runner.metrics.ranking.adjusted_pr_auc
  name: Adjusted PR-AUC
  meaning: PR-AUC, rescaled so that chance is 0
  place: 6
