spam:
  bundled: spam.npz
  source: UCI Spambase
  citation: hopkins1999spambase
  recipe: >-
    From kernlab's spam. Wanted e-mails are the inliers; 300 spam e-mails, drawn at random, are
    the outliers. The 8 words that occur in under 2% of the inliers are dropped.
  rows: 3088
  features: 49
  outliers: 300
