"""Figures, in two halves that meet in the plain data of `charts`.

`standings`, `trends`, `tradeoffs`, `study_figures` and `tuning_figures` decide what is shown,
without Matplotlib. `canvas` and `plots` draw, and only `rendering` imports them, when it is called.
"""
