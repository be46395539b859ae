# Variational autoencoder: PyOD's network, with the prior that PyOD leaves out; needs torch.
vae:
  target: runner.detectors.methods.vae.VariationalAutoencoder
  name: VAE
  family: deep
  params: {verbose: 0}
  warm_up: true
  effort: 500
  citation: kingma2013auto
  # Our choice: the default, with a larger code and with a weaker prior.
  search:
    latent_dim: [2, 8]
    beta: [0.1, 1.0]
