sonar:
  bundled: sonar.npz
  source: UCI Sonar, Mines vs. Rocks
  citation: gorman1988analysis
  recipe: >-
    From mlbench's Sonar. Echoes of mines are the inliers; 12 of rocks, drawn at random, are the
    outliers.
  rows: 123
  features: 60
  outliers: 12
