# Deep isolation forest; needs torch.
dif:
  target: pyod.models.dif.DIF
  name: DIF
  family: deep
  scoring: batch
  rescales_each_batch: true
  warm_up: true
  effort: 500
  citation: xu2023deep
  # The isolation forest's, thinned.
  search:
    max_samples: [64, 256, "min(1024, n_rows)"]
