# Isolation forest with sloped cuts; our implementation.
eif:
  target: runner.detectors.methods.eif.ExtendedIsolationForest
  name: EIF
  effort: 30
  citation: >-
    Hariri, Carrasco Kind and Brunner (2021). Extended isolation forest. IEEE TKDE 33(4).
