"""What an author is told while developing a method: what an edit did, and a grid's best setting."""

import json
from collections.abc import Iterator
from textwrap import indent

import yaml

from runner.analysis.findings import effect_of_edit
from runner.analysis.grid_points import best_point
from runner.anonymity import personal, with_texts
from runner.config.catalog import Catalog
from runner.report.evidence import interval_text
from runner.report.view import ReportView
from runner.results.model import Edit
from runner.wording import counted, listed

DESIGN_SETS = "oddbench_dev"
_MOST_MOVED = 3


def edit_sentences(view: ReportView) -> Iterator[str]:
    return (_edit(view, edit) for edit in view.results.edits if edit.detector in view.names)


def _edit(view: ReportView, edit: Edit) -> str:
    name, metric = view.names[edit.detector], edit.metric
    changes, effect = effect_of_edit(view.analysis, edit)
    if not changes.any():
        return (
            f"Since its last run, the edit of {name} changed its {view.names.title(metric)} "
            "nowhere."
        )
    change, low, high = (view.names.number(metric, each, "+") for each in effect)
    gains = changes if view.results.metrics[metric].higher_is_better else -changes
    moved = [
        f"{view.names.datasets[key]} ({view.names.number(metric, changes[key], '+')})"
        for key in changes[changes != 0].abs().nlargest(_MOST_MOVED).index
    ]
    better, worse = counted((gains > 0).sum(), "dataset"), (gains < 0).sum()
    return (
        f"Since its last run, the mean {view.names.title(metric)} of {name} changed by {change}"
        f"{interval_text(view, low, high)}. It is better on {better} and worse on {worse}, and "
        f"moved most on {listed(moved)}."
    )


def best_settings(view: ReportView) -> Iterator[str]:
    """Write each new grid's best setting as lines for its card.

    Only on the design sets, as choosing on datasets that are reported would be tuning on the test.
    """
    added = [name for name in view.results.tuned_detectors if name in view.results.added]
    if not added or not view.names.datasets.keys() <= set(Catalog().datasets_in(DESIGN_SETS)):
        return
    for name in added:
        params = json.loads(best_point(view.results, view.analysis.whole_grids, name))
        lines = yaml.safe_dump({"params": with_texts(params, personal)}, allow_unicode=True)
        yield (
            f"Of the {len(view.results.grid_points[name])} settings of {view.names[name]}, this "
            f"ranks best. Put it on its card, in place of the grid:\n{indent(lines.rstrip(), '  ')}"
        )


def design_set_note(view: ReportView) -> str:
    """Say where a run holds OddBench's design sets among its others."""
    own = {key for key, each in view.results.datasets.items() if each.collection == "oddbench"}
    design = own and own.intersection(Catalog().datasets_in(DESIGN_SETS))
    if not design or design == own:
        return ""
    return (
        f"The datasets include {len(design)} of OddBench's design sets, on which our grids, "
        "ensemble, trio and trimmed were chosen, as is any method that is developed on the board "
        f"dev. To leave them out, add '~datasets=[{DESIGN_SETS}]'"
    )
