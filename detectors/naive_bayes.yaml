# Gaussian naive Bayes, trained on the revealed labels.
naive_bayes:
  target: sklearn.naive_bayes.GaussianNB
  name: NB
  needs_labels: true
  deterministic: true
  effort: 1
  citation: >-
    Hand and Yu (2001). Idiot's Bayes: not so stupid after all? International Statistical Review
    69(3).
