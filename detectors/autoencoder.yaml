# Reconstruction error of an autoencoder; needs torch.
autoencoder:
  target: pyod.models.auto_encoder.AutoEncoder
  name: AE
  family: deep
  params: {verbose: 0}
  warm_up: true
  effort: 200
  citation: aggarwal2015outlier
  # Our choice: the default, scaled up and down.
  search:
    epoch_num: [10, 50]
    hidden_neuron_list: [[32, 8], [64, 32], [256, 128]]
