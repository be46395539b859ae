"""Validation of a config, with messages that name the mistake and its fix."""

import re
from collections.abc import Collection, Mapping, Sequence
from importlib.util import find_spec
from inspect import isclass
from textwrap import shorten
from typing import Any, TypeVar, get_args, get_origin

from pydantic import ValidationError

from runner.config.axes import AXES, SHARE_COLUMNS
from runner.config.catalog import Catalog
from runner.config.experiment import ExperimentSettings, MetricCard, StudyCard
from runner.config.fields import Section
from runner.config.settings import PARTS, ExecutionSettings, ReportSettings, Settings
from runner.errors import UserError, did_you_mean, nearest_choice

S = TypeVar("S", bound=Section)

_COMMANDS = ("experiment", "list", "verify")
# The columns of results.csv and the tables that a metric or a study must not be named after.
_RESERVED_NAMES = frozenset(
    {"dataset", "detector", "params", "protocol", "seed", "fold", "split_outlier_share", *AXES}
    | {"threshold", "status", "message", "remark", "n_train", "n_test", "train_overlap"}
    | {"tp", "fp", "fn", "tn", "cost", "validation_score", "fit", "origin", "split", "warnings"}
    | {"n_outliers", "traceback", "summary", "confusion", "datasets", "failures", "baseline"}
    | {"runtime", "embedders", "origins", "average_rank", "missing_fits", "tuning"}
    | {"elo", "n_revealed", "side_by_side", "measurements"}
)
_RESERVED_STARTS = ("guess_", "ranks_", "pairs_", "versus_", "rank_on_other_half_")


def keys_of(*schemas: type[Section]) -> dict[str, Any]:
    """Map each key, as users write it, to its type."""
    fields = (item for schema in schemas for item in schema.model_fields.items())
    return {field.alias or name: field.annotation for name, field in fields}


def check_key(key: str, *schemas: type[Section]) -> None:
    """Refuse a dotted key that the schemas, by default those of a run, do not have."""
    known = keys_of(*schemas) if schemas else keys_of(*PARTS.values()) | dict.fromkeys(_COMMANDS)
    parts, depth = key.split("."), 0
    while depth < len(parts):
        if (part := parts[depth]) not in known:
            hint = did_you_mean(part, known)
            if "params" in known:
                hint += f" An argument goes in {'.'.join([*parts[:depth], 'params', part])}."
            raise UserError(f"There is no key '{'.'.join(parts[: depth + 1])}'. {hint}")
        kind = known[part]
        depth += 2 if get_origin(kind) is dict else 1  # past the name of a card
        classes = filter(isclass, (kind, *get_args(kind)))
        if not (sections := [each for each in classes if issubclass(each, Section)]):
            return
        known = keys_of(*sections)


def validated(config: Mapping[str, Any]) -> Settings:
    """Parse a config, and check that its settings can run together on this machine."""
    for key in config.keys() & _COMMANDS:
        raise UserError(f"{key}= is no setting. Give it on the command line.")
    settings = parsed(config)
    _check_engine(settings.execution)
    if not (settings.reading.results or settings.reading.side_by_side):  # checked once open
        check_metrics(settings.experiment, Catalog().metric_cards())
    if settings.reading.fits_its_own:
        check_detector_choice(settings)
    return settings


def parsed(config: Mapping[str, Any]) -> Settings:
    """Build settings from a config, checking each value but not whether they can run here."""
    for key in config:
        check_key(str(key))
    _refuse_split_key(config.get("protocol"))
    parts: dict[str, Any] = {
        part: validated_as(schema, {key: config[key] for key in keys_of(schema) if key in config})
        for part, schema in PARTS.items()
    }
    return Settings(**parts).changed(study=_study(parts["experiment"]))


def _refuse_split_key(protocol: Any) -> None:
    """Explain how to update a protocol card of version 0.1, which had `split` for `target`."""
    if not (isinstance(protocol, Mapping) and "split" in protocol):
        return
    catalog, split = Catalog(), str(protocol["split"])
    name = "adbench_paper" if split == "adbench" else split
    target = "my_module.MySplitter"
    if name in catalog.files("protocol"):
        target = catalog.card("protocol", name)["target"]
    raise UserError(
        f"The protocol '{protocol.get('name')}' has `split: {split}`, but a protocol names its "
        f"class. Replace that line with `target: {target}`."
    )


def validated_as(schema: type[S], config: Mapping[str, Any]) -> S:
    try:
        return schema.model_validate(config)
    except ValidationError as error:
        raise UserError(_error_message(error.errors(), schema)) from None


def _error_message(errors: Sequence[Mapping[str, Any]], schema: type[Section]) -> str:
    for error in errors:
        if error["type"] == "extra_forbidden":
            check_key(".".join(map(str, error["loc"])), schema)
    first = errors[0]
    # Pydantic adds list positions, and the names of a union's branches, to the location.
    parts = [str(part) for part in first["loc"] if not isinstance(part, int)]
    key = ".".join(part for part in parts if "[" not in part and "constrained-" not in part)
    if first["type"] == "missing":
        if not key.endswith(".target"):
            return f"{key} is missing."
        owner = f"The detector '{parts[1]}'" if parts[0] == "detectors" else f"The {parts[0]}"
        return (
            f"{owner} has no target. Select its card with {parts[0]}=, "
            "or name its class in the card, as in `target: my_module.MyClass`."
        )
    if first["type"] in ("too_short", "value_error") and first["input"] in ([], {}):
        return f"{key} needs at least one value."
    if first["type"] == "value_error":
        return f"{key}: {first['ctx']['error']}."
    alternatives = [
        error["msg"].removeprefix("Input should be ").partition(", unable")[0]
        for error in errors
        if error["loc"][0] == first["loc"][0] and error["input"] == first["input"]
    ]
    shown = (
        shorten(str(first["input"]), 200, placeholder=" ...")
        if isinstance(first["input"], list)
        else first["input"]
    )
    message = f"{key}={shown} is not valid: it should be {', or '.join(alternatives)}."
    if first["type"] == "literal_error" and isinstance(first["input"], str):
        hint = nearest_choice(first["input"], first["ctx"]["expected"].split("'")[1::2])
        return f"{message} {hint}".rstrip()
    if key in SHARE_COLUMNS:
        return f"{message} It is a share: 0.05 means 5%."
    return message


def check_detector_names(report: ReportSettings, detectors: Collection[str]) -> None:
    shown = (("report.detectors", each) for each in report.options.detectors)
    for key, name in [("baseline", report.baseline), *shown]:
        if name is not None and name not in detectors:
            hint = did_you_mean(name, detectors)
            raise UserError(f"{key}={name} is not among the run's detectors. {hint}")


def check_detector_choice(settings: Settings) -> None:
    check_detector_names(settings.report, detectors := settings.experiment.detectors)
    for name, card in detectors.items():
        if card.needs_labels and not settings.experiment.labelled:
            raise UserError(
                f"The detector '{name}' needs labels, and this run reveals none. Add labelled=0.1 "
                "to reveal a tenth of the training outliers."
            )


def _study(experiment: ExperimentSettings) -> StudyCard | None:
    """Return the one study that `study=`, or a built-in study's own key, selects."""
    params: dict[str, dict[str, Any]] = {}
    if experiment.anomaly_types:
        params["anomaly_types"] = {"kinds": experiment.anomaly_types}
    if any(levels for _, levels in experiment.corruptions):
        params["corruptions"] = experiment.corruptions.model_dump()
    if experiment.scaling.rows or experiment.scaling.features:
        params["scaling"] = experiment.scaling.model_dump()
    studies = {experiment.study.name: experiment.study} if experiment.study else {}
    for name, levels in params.items():
        studies[name] = StudyCard.model_validate(Catalog().card("study", name) | {"params": levels})
    if len(studies) > 1:
        raise UserError(f"Run one study at a time, not {' and '.join(studies)}.")
    return next(iter(studies.values()), None)


def _check_engine(execution: ExecutionSettings) -> None:
    if execution.engine != "dask":
        return
    if find_spec("distributed") is None:
        raise UserError('engine=dask needs Dask: pip install "dask[distributed]" dask-jobqueue')
    if execution.dask.address is None and execution.dask.slurm is None:
        raise UserError("engine=dask needs dask.address=tcp://HOST:PORT, or dask.slurm.")


def check_metrics(experiment: ExperimentSettings, measured: Mapping[str, MetricCard]) -> None:
    for name, card in experiment.metrics.items():
        if name not in measured:
            check_column_name(name, "A metric")
        if card.higher_is_better is None:
            raise UserError(f"metrics: {name} describes a fit, and cannot rank detectors.")
    known = Catalog().metric_cards() | experiment.metrics
    usable = [name for name, card in known.items() if not card.uses_threshold]
    if experiment.tuning_metric not in usable:
        raise UserError(
            f"tuning_metric={experiment.tuning_metric} is not valid: it should be a metric of the "
            f"scores, with no threshold, that is built in or among metrics=. "
            f"{did_you_mean(experiment.tuning_metric, usable)}"
        )


def check_column_name(name: str, owner: str) -> None:
    """Refuse a name that cannot be both a column of results.csv and a table's file name."""
    is_taken = name.lower() in _RESERVED_NAMES or name.startswith(_RESERVED_STARTS)
    if is_taken or not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise UserError(
            f"{owner} cannot be called '{name}'. Use letters, digits and underscores, and a name "
            "that no other column or table of the report has."
        )
