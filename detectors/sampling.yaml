# Distance to the nearest of 20 sampled rows.
sampling:
  target: pyod.models.sampling.Sampling
  name: Sampling
  effort: 1
  citation: sugiyama2013rapid
