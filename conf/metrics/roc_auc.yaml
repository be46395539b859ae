roc_auc:
  target: runner.metrics.ranking.roc_auc
  name: ROC-AUC
  meaning: area under the ROC curve; ties count half
  chance: 0.5
  place: 1
