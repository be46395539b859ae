# Distance to the nearest of 20 sampled rows.
sampling:
  target: pyod.models.sampling.Sampling
  name: Sampling
  family: classical
  effort: 1
  citation: sugiyama2013rapid
  # Our choice: the default, scaled up and down.
  search:
    subset_size: [10, 20, "min(50, n_rows // 2)", "min(200, n_rows // 2)"]
