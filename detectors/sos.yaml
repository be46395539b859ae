# Stochastic outlier selection.
sos:
  target: pyod.models.sos.SOS
  name: SOS
  family: classical
  scoring: ignores_training
  deterministic: true
  warm_up: true
  max_rows: 10000  # holds several pairwise matrices
  effort: 500
  citation: janssens2012stochastic
  # Our choice: the default, scaled up and down.
  search:
    perplexity: [2.0, 4.5, 10.0, 20.0]
