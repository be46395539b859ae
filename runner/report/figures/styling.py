"""Our Matplotlib style, and the user's style and colours that are laid over it.

Matplotlib is imported only where the user has chosen a style or a colour.
"""

import re
from pathlib import Path
from typing import Any

from runner.config.locations import expand_home
from runner.config.settings import Settings
from runner.errors import UserError, did_you_mean

Style = dict[Any, Any]  # rcParams

# From Okabe and Ito's and Paul Tol's palettes. No palette has 13 colours that a colour-blind reader
# can tell apart, so each detector has its own marker too, and similar colours differ in dashes.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#000000", "#E69F00", "#CC79A7", "#56B4E9"),
    *("#882255", "#999933", "#332288", "#888888", "#EE3377", "#225522", "#44AA99"),
    *("#663333", "#AA4499", "#6699CC"),
)
OURS: Style = {
    # Like the Times of most papers, and embedded in a third of the time that DejaVu takes.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 8,
    **dict.fromkeys(["axes.labelsize", "axes.titlesize", "figure.titlesize"], "large"),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **{f"{axis}tick.major.{length}": 2.5 for axis in "xy" for length in ("size", "pad")},
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.labelpad": 3,
    "axes.titlepad": 4,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.5,
    "image.cmap": "YlGnBu",
    "legend.borderpad": 0.1,
    "legend.columnspacing": 0.9,
    "legend.handlelength": 1.9,
    "legend.handletextpad": 0.4,
    "legend.labelspacing": 0.25,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.4,
    "lines.markeredgewidth": 0.7,
    "path.simplify_threshold": 0.2,
}
TRUETYPE: Style = {"pdf.fonttype": 42, "ps.fonttype": 42}  # which publishers ask for
# What no style changes: names stay text, and a figure keeps its width.
FIXED: Style = TRUETYPE | {
    "pdf.use14corefonts": False,
    "text.usetex": False,
    "text.parse_math": True,
    "savefig.bbox": "standard",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "axes.titley": 1.0,  # no axis is in a title's way, and looking for one is slow
}
_BEFORE_COMMENT = re.compile(r'(?:"[^"]*"|[^#])*')


def check_figure_options(settings: Settings) -> None:
    """Refuse a style or a card's colour that figures could not be drawn with."""
    chosen_style(settings.report.options.style)
    for name, card in settings.experiment.detectors.items():
        check_colour(name, card.color)


def check_colour(detector: str, color: str | None) -> None:
    if color is None:
        return
    from matplotlib.colors import is_color_like

    if not is_color_like(color):
        raise UserError(
            f"The detector '{detector}' has the color '{color}', which Matplotlib does not know. "
            'Give a name such as crimson or tab:blue, or a code in quotes such as "#0072B2".'
        )


def colour_code(place: int, color: str | None) -> str:
    """Return a detector's colour under our own style, as a browser knows it."""
    if color is None:
        return COLOURS[place % len(COLOURS)]
    from matplotlib.colors import to_hex

    return to_hex(color)


def chosen_style(name: str | None) -> Style:
    """Read what `report.style` sets."""
    if name is None:
        return {}
    from matplotlib import rcParamsDefault
    from matplotlib.style import library

    styles = {**library, "default": {key: rcParamsDefault[key] for key in OURS}}
    if name in styles:
        style = dict(styles[name])
    elif (path := expand_home(name)).is_file():
        style = _read_style(path)
    else:
        raise UserError(
            f"report.style={name} is neither a file nor a Matplotlib style (report.style=null "
            f"gives ours). {did_you_mean(name, [key for key in styles if key[0] != '_'])}"
        )
    _check_fonts(name, style)
    return style


def _read_style(path: Path) -> Style:
    """Read a style file strictly, as Matplotlib's own reader only logs a mistyped line."""
    from matplotlib import RcParams

    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise UserError(f"report.style={path} cannot be read as UTF-8 text: {error}") from None
    style: Style = {}
    for number, line in enumerate(lines, 1):
        key, _, value = (part.strip() for part in _BEFORE_COMMENT.findall(line)[0].partition(":"))
        if not key or key in ("backend", "interactive"):  # those two are no matter of style
            continue
        place = f"report.style={path}, line {number}"
        if key not in RcParams.validate:
            raise UserError(f"{place}: '{key}' is no Matplotlib setting. Write 'name: value'.")
        try:
            style[key] = RcParams.validate[key](value.strip('"'))
        except ValueError as error:
            raise UserError(f"{place}: {key} is not valid: {error}") from None
    return style


def _check_fonts(name: str, style: Style) -> None:
    from matplotlib import rc_context
    from matplotlib.font_manager import FontProperties, findfont

    with rc_context(style):
        for family in style.get("font.family", []):
            try:
                findfont(FontProperties(family=[family]), fallback_to_default=False)
            except ValueError:
                fonts = ", ".join(style.get(f"font.{family}", [family]))
                raise UserError(f"report.style={name}: no font is installed for {fonts}.") from None
