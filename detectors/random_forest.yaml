# Random forest, trained on the revealed labels.
random_forest:
  target: sklearn.ensemble.RandomForestClassifier
  name: RF
  family: classical
  needs_labels: true
  effort: 30
  citation: breiman2001random
