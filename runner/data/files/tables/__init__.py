"""Formats with rows and columns, and the rules that turn their cells into a dataset."""
