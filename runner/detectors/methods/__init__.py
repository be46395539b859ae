"""The detectors written here, and our corrections to those of PyOD."""

# Raise a module's number when its scores change: the store and saved results go by it.
VERSIONS = {
    "devnet": 1,
    "drl": 2,
    "dte_c": 2,
    "dte_np": 1,
    "egmm": 1,
    "eif": 1,
    "ensemble": 1,
    "goad": 1,
    "icl": 2,
    "kde": 2,
    "max_z": 1,
    "mcd": 2,
    "mcd_search": 1,
    "mcm": 1,
    "neutral": 1,
    "own_members": 1,
    "slad": 1,
    "surprise": 1,
    "tccm": 2,
    "training": 1,
    "trimmed": 1,
    "trio": 1,
    "vae": 1,
    "views": 1,
}
