# Gaussian naive Bayes, trained on the revealed labels.
naive_bayes:
  target: sklearn.naive_bayes.GaussianNB
  name: NB
  family: classical
  needs_labels: true
  deterministic: true
  effort: 1
  citation: hand2001idiot
