defaults:
  - _self_
  - protocol: null
  - detectors: [iforest, lof, knn, ecod, pca]
  - datasets: []
  - metrics: [roc_auc, pr_auc, rank_power, f1, g_mean, accuracy]
  - study: null

hydra:
  sweeper:
    params: {}  # Hydra's own default is null, to which no command can add

# What to run
name: run               # the report's title, and its folder under reports/
detectors: {}           # card names, as in detectors=[iforest,lof]
datasets: {}            # card names, as in datasets=[glass,wine]
data: []                # your own file or folder, or a list of them
test_data: null         # a second file with the rows to score; data= is then the training part
predict: null           # a file to score with the best detector; alone, its rows are ranked among themselves
results: []             # report folders or shipped results to open; detectors= adds to them
side_by_side: []        # two or more of those to compare, where they cannot be joined
scores: null            # a file of labels and ready-made scores, in place of fitting

# Reading your files; each key is inferred unless the file is ambiguous
label: null             # the label column, by name or position
label_file: null        # a file with the labels, row for row; label= picks its column
unlabelled: null        # drop or inlier: what to do with rows without a label
outlier: []             # the label values that mean "outlier"
inlier: []              # or those that mean "inlier"
drop: []                # columns to leave out; with images=, files and folders to leave out
keep: []                # columns to use as features, even if they look like ids, dates or leaks
categorical: []         # columns to encode as categories
missing: []             # further words that mean "no value"
encoding: null          # such as cp1252
decimal: null           # "." or ","
header: null            # true, false, or the number of the line with the column names
sheet: null             # of an Excel workbook

# Text and images; these need the extra "embeddings"
text: []                # columns to embed
images: []              # folders, each with a subfolder for each class
embedder: []            # cards, hub names or folders; minilm for text and resnet18 for images by default
embedders: {}           # further cards, by name

# The experiment
scaler: standard        # standard, minmax, robust or none
contamination: [0.1]    # shares of outliers that detectors are told to expect, or oracle
outlier_rate: [native]  # shares of outliers to resample the data to, or native
labelled: []            # shares of the training outliers whose label is revealed
seeds: [0, 1, 2, 3, 4]
max_rows: null          # take a stratified sample of larger datasets
duplicates: keep        # or drop: remove repeated rows before the split

# Metrics, thresholds and tuning
metrics: {}             # the headline ones, in order, as in metrics=[roc_auc,precision_at_n]
top_n: null             # N of rank-power and precision at N; the number of outliers by default
costs:                  # give both to add the threshold of least cost
  miss: null
  false_alarm: null
threshold_rules: []     # label-free rules from PyThresh, such as [iqr,karch]
search: false           # true runs each detector's usual grid of parameters
tuning: null            # how a grid becomes one result: mean, other_datasets, validation or oracle;
                        # mean by default, and other_datasets under search=true
tuning_metric: roc_auc  # the metric that tuning chooses by
validation_size: 0.5    # the share of rows whose labels tuning=validation may read

# The report
baseline: null          # a detector to compare with each of the others
posthoc: wilcoxon       # or nemenyi
alpha: 0.05             # significance level
compare_to: []          # published tables to compare the run with
compare_metric: null    # their metric; read from each file's name by default
compare_tolerance: null # the largest difference that matches; from the table's digits by default
report:
  figures: main             # those of the first metric and some ROC plots; or all, or false
  scores: true              # keep every scored row in scores/
  code: false               # add your code in code/, as an anonymous supplement
  max_plotted_datasets: 50  # at most this many datasets get figures of their own
  export_curves: false      # write every ROC and PR point, with its threshold, as CSV
  decimals: null            # 3, or 1 with percent
  percent: false            # 91.2 for 0.912; CSV is unchanged
  deviation: true           # show the standard deviation
  second_best: false        # underline the second-best value
  rank_row: false           # average ranks under each table of datasets
  chance: true              # show what a random guess scores
  width: null               # inches that a LaTeX table or a figure may fill
  detectors: []             # the detectors to show and compare, in order; all by default
  group_by: null            # family: list the summary's detectors under their cards' families
  names: {}                 # names to show, as in report.names={wine:Wine}
  style: null               # a Matplotlib style, by name or file
  footers: true             # name the scenario under each figure
  label_prefix: null        # starts each LaTeX label, as in tab:ablation-summary

# Studies
study: null             # a card of your own, or one of the three below
anomaly_types: []       # local, cluster, global, dependency
corruptions:
  irrelevant_features: []   # shares of all columns, up to 0.5
  duplicated_outliers: []   # times each outlier occurs, up to 6
  polluted_training: []     # shares of outliers among novelty's training rows
scaling:
  rows: []                  # numbers of rows to time, at base_features
  features: []              # numbers of features to time, at base_rows
  base_rows: 2000
  base_features: 8

# Where and how
out: null               # report folder; reports/<name> by default
results_only: false     # write only what results= needs: no scores, tables, figures or page
store: null             # score store; in your cache folder by default
data_dir: null          # where collections are kept; in your cache folder by default
offline: false          # never download; leave out datasets that are absent
jobs: null              # worker processes; all usable cores by default
timeout: 3600           # seconds for one fit
retry_timeouts: false   # retry the fits that timed out in an earlier run
memory_limit: null      # gigabytes for one fit; 80% of the machine by default
strict: false           # exit non-zero if any fit fails
debug: false            # fit in this process, without the store, and stop at the first exception
share_work: true        # let fits share work, such as neighbour searches; false times each alone
device: cpu             # or cuda, for the deep detectors that can use it
engine: local           # or dask
dask:
  address: null         # of a running scheduler
  slurm: null           # or the arguments of dask-jobqueue's SLURMCluster
  workers: 2            # SLURM workers to ask for
