# @package _global_
# Reproduces the DTE paper's tables of shallow detectors trained on inliers, with its leak.
defaults:
  - override /protocol: dte_paper
  - override /detectors: [copod, ecod, hbos, iforest, knn, lof, pca, dte_np]
  - override /datasets: [adbench]
  - override /metrics: [roc_auc, pr_auc, precision_at_n]  # the last is the paper's F1

seeds: [0, 1, 2, 3, 6]  # the paper says 0 to 4, but its numbers are from these
detectors:
  iforest:
    # The paper drew from the seeded global generator, whose trees differ from random_state's.
    params: {random_state: null}
  # With detectors=[dte_c,icl], these train as long as the paper did.
  dte_c:
    params: {max_steps: null}
  icl:
    params: {max_steps: null, batch_size: 3000}
