# @package _global_
# What makes a board a tuned one. The grids that are taken away would cost many hours.
search: true
detectors:
  mcd: {search: null}
  feature_bagging: {search: null}
  eif: {search: null}
  egmm: {search: null}
  autoencoder: {search: null}
  deep_svdd: {search: null}
  dif: {search: null}
  tccm: {search: null}
  icl: {search: null}
  dte_c: {search: null}
  lunar: {search: null}
  slad: {search: null}
  goad: {search: null}
  mcm: {search: null}
  neutral: {search: null}
  drl: {search: null}
