"""The detectors written here, and our corrections to those of PyOD."""
