"""
Figures, in two halves that meet in the plain data of `charts`.

`catalog` and the modules that it lists decide what each figure shows, without Matplotlib.
`canvas` and the `*_plots` modules draw, and only `rendering` imports them, when it is called.
"""
