# Multilayer perceptron, trained on the revealed labels.
mlp:
  target: sklearn.neural_network.MLPClassifier
  name: MLP
  family: deep
  needs_labels: true
  effort: 100
  citation: rumelhart1986learning
