# Support vector classifier with Platt's probabilities, trained on the revealed labels.
svm:
  target: sklearn.svm.SVC
  name: SVM
  family: classical
  params: {probability: true}
  needs_labels: true
  effort: 100
  citation: cortes1995support
