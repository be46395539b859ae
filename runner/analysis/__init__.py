"""Averages, ranks and significance tests over a run's results. Nothing here draws or writes."""
