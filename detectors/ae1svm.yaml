# PyOD's autoencoder trained beside a one-class SVM, with a seed added; needs torch.
ae1svm:
  target: runner.detectors.methods.ae1svm.SeededAE1SVM
  name: AE1SVM
  warm_up: true
  effort: 1000
  citation: nguyen2019scalable
