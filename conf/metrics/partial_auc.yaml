partial_auc:
  target: runner.metrics.ranking.partial_auc
  name: Partial AUC
  meaning: area under the ROC curve up to a false-positive rate of 0.1, standardised
  chance: 0.5
  place: 18
