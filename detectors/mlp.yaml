# Multilayer perceptron, trained on the revealed labels.
mlp:
  target: sklearn.neural_network.MLPClassifier
  name: MLP
  needs_labels: true
  effort: 100
  citation: >-
    Rumelhart, Hinton and Williams (1986). Learning representations by back-propagating errors.
    Nature 323.
