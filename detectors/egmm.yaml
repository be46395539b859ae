# Mean log density under an ensemble of Gaussian mixtures; our implementation.
egmm:
  target: runner.detectors.methods.egmm.EGMM
  name: EGMM
  effort: 300
  citation: >-
    Emmott, Das, Dietterich, Fern and Wong (2013). Systematic construction of anomaly detection
    benchmarks from real data. KDD Workshop on Outlier Detection and Description.
