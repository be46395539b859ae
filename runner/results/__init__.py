"""A run's results as plain data, which is saved, loaded and joined."""
