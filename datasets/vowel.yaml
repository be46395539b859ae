vowel:
  bundled: vowel.npz
  source: UCI Vowel Recognition (Deterding data)
  citation: deterding1989speaker
  recipe: >-
    From mlbench's Vowel. 45 utterances of the first vowel (hid), drawn at random, are the
    outliers; the other ten vowels are the inliers. The speaker's number is dropped.
  rows: 945
  features: 9
  outliers: 45
