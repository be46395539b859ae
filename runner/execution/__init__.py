"""Running tasks in worker processes, here or on Dask, and the store of their results."""
