# Six cheap detectors on four scalings, for training on inliers.
# Chosen on OddBench's design sets alone. The limits bound time and memory.
ensemble:
  target: runner.detectors.methods.ensemble.Ensemble
  name: Ensemble
  family: ensemble
  params:
    members:
      - {card: knn, params: {n_neighbors: 1}, scaler: minmax}
      - {card: knn, params: {n_neighbors: 1}, scaler: whiten, folds: 5, max_features: 2000}
      - {card: lof, scaler: quantile}
      - {card: iforest, params: {max_samples: "min(1024, n_rows)"}, scaler: quantile}
      - {card: ocsvm, params: {gamma: 10 / n_features, nu: 0.1}, folds: 2, max_rows: 20000}
      - {card: gmm, params: {n_components: 6, reg_covar: 0.0001}, folds: 2, max_features: 2000}
  effort: 100
