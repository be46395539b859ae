# Variational autoencoder; needs torch.
vae:
  target: pyod.models.vae.VAE
  name: VAE
  params: {verbose: 0}
  warm_up: true
  effort: 500
  citation: kingma2013auto
