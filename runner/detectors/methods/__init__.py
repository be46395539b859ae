"""The detectors written here, and our corrections to those of PyOD."""

# Raise a module's number when its scores change: the store and saved results go by it.
VERSIONS = {
    "devnet": 1,
    "dte_c": 1,
    "dte_np": 1,
    "egmm": 1,
    "eif": 1,
    "ensemble": 1,
    "icl": 1,
    "kde": 2,
    "mcd": 1,
    "training": 1,
    "vae": 1,
}
