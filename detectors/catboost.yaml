# Gradient-boosted trees, trained on the revealed labels; needs catboost.
catboost:
  target: catboost.CatBoostClassifier
  name: CatBoost
  family: classical
  params: {thread_count: 1, verbose: false, allow_writing_files: false}
  needs_labels: true
  effort: 300
  citation: prokhorenkova2018catboost
