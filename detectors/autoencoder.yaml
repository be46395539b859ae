# Reconstruction error of an autoencoder; needs torch.
autoencoder:
  target: pyod.models.auto_encoder.AutoEncoder
  name: AE
  params: {verbose: 0}
  warm_up: true
  effort: 200
  citation: aggarwal2015outlier
