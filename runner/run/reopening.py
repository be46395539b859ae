"""`results=`: saved results, narrowed and joined, with further metrics and detectors."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.analysis.agreement import load_published
from runner.analysis.grid_points import check_enough_sources, with_settled_choices
from runner.anonymity import anonymous
from runner.config.cards import OBJECT_PREFIX, ReadOptions
from runner.config.catalog import Catalog
from runner.config.command_schemas import Command, Extend, Reopen
from runner.config.compose import fitted_cards, merged
from runner.config.experiment import MetricCard
from runner.config.locations import expand_home
from runner.config.settings import LOCAL_KEYS, Settings
from runner.config.targets import importing_from
from runner.config.validation import (
    check_detector_choice,
    check_detector_names,
    check_metrics,
    keys_of,
    parsed,
)
from runner.data.embedding.snapshots import embedder_cards, has_card
from runner.data.files.labels import NoLabels
from runner.data.sources import moved_inputs, relocated_cards
from runner.errors import UserError, did_you_mean
from runner.execution.processes.pool import Pool
from runner.metrics.metric import MetricSet
from runner.results.boards import open_results
from runner.results.joining import COLUMN_OF_KEY, deciding_settings, joined, narrowed
from runner.results.model import Results
from runner.results.remeasuring import with_metrics
from runner.run.edits import recorded_edit
from runner.run.pipeline import Objects, run
from runner.run.supplement import with_supplement

# Where these are chosen, they say what to do with the saved results, and replace nothing in them.
_INSTRUCTIONS = {
    *("detectors", "datasets", "metrics", *COLUMN_OF_KEY),
    *("data", "test_data", "label_file", "images"),
}


def obtain_results(
    command: Command, catalog: Catalog, pool: Pool, objects: Objects | None = None
) -> Results:
    """Fit, reopen, or do both, as the command asks."""
    settings, objects = command.settings, objects or Objects()
    with importing_from(catalog.import_path):
        if isinstance(command, Extend):
            return reopened(command, catalog, objects, pool)
        if settings.reading.scores is None:
            settings = settings.changed(embedders=embedder_cards(settings.reading, catalog))
        published = load_published(settings)  # so that a bad table is refused before the fits
        try:
            results = run(settings, pool, objects, command.own_split)
        except NoLabels as error:
            offer = "runner.fit()" if objects.datasets else "predict=FILE"
            raise UserError(f"{error} If there are no labels, {offer} ranks the rows.") from None
        return with_supplement(replace(results, published=published))


def reopened(asked: Command, catalog: Catalog, objects: Objects, pool: Pool | None) -> Results:
    """Open and join saved results, and fit any further detectors, for which `pool` is needed."""
    folders = [catalog.results_folder(name) for name in asked.settings.reading.results]
    opened = zip(
        _opened(folders, catalog.shipped_results()), asked.settings.reading.results, strict=True
    )
    parts = [replace(part, settings=part.settings.changed(results=[name])) for part, name in opened]
    parts = _narrowed_parts(parts, asked, catalog)
    metrics = _runnable_metrics(parts[0], asked, catalog)
    measured = MetricSet(metrics, objects.metrics)
    objects = replace(objects, metric_checksums=measured.checksums)
    results = joined([with_metrics(part, measured) for part in parts])
    results = replace(results, settings=_updated_settings(results, asked))

    # Beside tuned rivals, a card runs its `search` too, unless the user says search=false.
    added = asked.settings.experiment.detectors if "detectors" in asked.chosen else {}
    added = fitted_cards(added, catalog, search=results.experiment.search)
    check_detector_choice(whole := results.settings.changed(detectors=results.detectors | added))
    if results.tuned_detectors and not results.is_settled:
        check_enough_sources(results.experiment, results.datasets)
    if asked.chosen.keys() & {"compare_to", "compare_metric"}:
        results = replace(results, published=load_published(whole))
    if added and pool is not None:
        _check_runnable(results, metrics, asked, catalog, objects)
        settings = _fitting_settings(results, asked, folders, catalog, objects)
        settings = settings.changed(detectors=added, metrics=metrics)
        fitted = run(settings, pool, objects, beside=results)
        # Offline, the run leaves out the datasets that are absent, and its notes say so.
        results = joined([_narrowed(results, "dataset", fitted.datasets), fitted])
        edits = [edit for name in added if (edit := recorded_edit(results, name))]
        results = _with_method_as_baseline(results, list(added), asked)
        results = replace(results, added=list(added), edits=edits)

    options = results.settings.report.options
    if options.detectors and "detectors" not in asked.chosen.get("report", {}):
        newcomers = [name for name in results.detectors if name not in parts[0].detectors]
        options = options.model_copy(update={"detectors": [*options.detectors, *newcomers]})
    return with_supplement(replace(results, settings=results.settings.changed(options=options)))


def _with_method_as_baseline(results: Results, added: list[str], asked: Command) -> Results:
    """Take the one detector that is added to a board as the baseline, unless the user chose."""
    is_board = results.origins[0].is_shipped and results.settings.report.baseline is None
    if not is_board or len(added) > 1 or "baseline" in asked.chosen:
        return results
    return replace(results, settings=results.settings.changed(baseline=added[0]))


def opened_apart(asked: Command, catalog: Catalog, objects: Objects) -> dict[str, Results]:
    """Open each run of `side_by_side=` as `results=` would. Not all need each chosen detector."""
    names, report = list(dict.fromkeys(asked.settings.reading.side_by_side)), asked.settings.report
    if len(names) < 2:
        raise UserError("side_by_side= needs two different runs, as in [reports/a,reports/b].")
    options = report.options.model_copy(update={"detectors": []})
    shared = asked.settings.changed(side_by_side=[], baseline=None, options=options)
    typed = {*asked.typed, "report.detectors"} - {"side_by_side", "baseline"}
    with importing_from(catalog.import_path):
        alone = {name: Reopen(shared.changed(results=[name]), typed) for name in names}
        runs = {name: reopened(each, catalog, objects, pool=None) for name, each in alone.items()}
    check_detector_names(report, {key for each in runs.values() for key in each.detectors})
    for name, each in runs.items():
        shown = [key for key in report.options.detectors if key in each.detectors]
        if report.options.detectors and not shown:
            raise UserError(f"{name} has none of report.detectors.")
        baseline = report.baseline if "baseline" in asked.chosen else each.settings.report.baseline
        settings = each.settings.changed(
            baseline=baseline if baseline in each.detectors else None,
            options=each.settings.report.options.model_copy(update={"detectors": shown}),
        )
        runs[name] = replace(each, settings=settings)
    return runs


def _runnable_metrics(saved: Results, asked: Command, catalog: Catalog) -> dict[str, MetricCard]:
    """Select the metrics that are safe to import: those chosen now, or with a card here."""
    if "metrics" in asked.chosen:
        cards = {
            n: c if c.target else saved.metrics.get(n, c)
            for n, c in asked.settings.experiment.metrics.items()
        }
        chosen = {name for name, card in asked.settings.experiment.metrics.items() if card.target}
    else:
        cards, chosen = saved.experiment.metrics, set()
    fits = "detectors" in asked.chosen
    return {
        name: card
        for name, card in cards.items()
        if name in chosen or (fits and catalog.has_target("metrics", card.target))
    }


def _opened(folders: list[Path], shipped: Mapping[str, Path]) -> list[Results]:
    """Load the folders, and name each one's own run after it."""
    names, parts = [folder.resolve().name for folder in folders], []
    for folder, name in zip(folders, names, strict=True):
        results = open_results(folder)
        is_shipped = name in shipped and folder.samefile(shipped[name])
        if not is_shipped and (name in shipped or names.count(name) > 1):
            name = anonymous(str(folder))
        origins = [
            origin if origin.name else replace(origin, name=name, is_shipped=is_shipped)
            for origin in results.origins
        ]
        parts.append(replace(results, origins=origins))
    return parts


def _narrowed_parts(parts: list[Results], asked: Command, catalog: Catalog) -> list[Results]:
    if "datasets" in asked.chosen:
        profiles = [profile for part in parts for profile in part.datasets.values()]
        names: list[str] = []
        for wanted in asked.settings.reading.datasets:
            meant = {wanted, *catalog.datasets_in(wanted)}
            if not (found := [p.name for p in profiles if meant & {p.name, p.collection}]):
                if asked.settings.reading.datasets[wanted].collection:
                    continue  # a member of a collection that the saved run did not have
                hint = did_you_mean(wanted, [profile.name for profile in profiles])
                raise UserError(f"The saved results have no dataset '{wanted}'. {hint}")
            names += found
        parts = [_narrowed(part, "dataset", names) for part in parts]

    for key in COLUMN_OF_KEY.keys() & asked.chosen.keys():
        wanted_values = getattr(asked.settings.experiment, key)
        held = list(dict.fromkeys(v for part in parts for v in getattr(part.experiment, key)))
        if absent := [value for value in wanted_values if value not in held]:
            raise UserError(
                f"The saved results have no {COLUMN_OF_KEY[key]} {absent[0]}, "
                f"only {key}=[{','.join(map(str, held))}]."
            )
        parts = [_at_levels(part, key, asked) for part in parts]
    if not (parts := [part for part in parts if len(part.frame)]):
        raise UserError("None of the saved results is among those that were asked for.")
    return parts


def _narrowed(results: Results, column: str, values: Collection[Any]) -> Results:
    """Narrow the results, and keep the settings that tuning chose with all of them."""
    if column in ("dataset", "seed") and not results.frame[column].isin(list(values)).all():
        results = with_settled_choices(results)
    return narrowed(results, column, list(values))


def _at_levels(results: Results, key: str, asked: Command) -> Results:
    column, held = COLUMN_OF_KEY[key], getattr(results.experiment, key)
    wanted = getattr(asked.settings.experiment, key)
    if column not in results.frame:
        return results
    unwanted = {str(value) for value in held if value not in wanted}
    kept = [value for value in results.frame[column].unique() if str(value) not in unwanted]
    results = _narrowed(results, column, kept)
    levels = [value for value in wanted if value in held]
    return replace(results, settings=results.settings.changed(**{key: levels}))


def _updated_settings(results: Results, asked: Command) -> Settings:
    """Apply the keys chosen now to the saved settings. Refuse those that need other fits."""
    saved, typed = results.settings.as_config(), asked.settings.as_config()
    chosen = {key: value for key, value in asked.chosen.items() if key not in _INSTRUCTIONS}
    config = merged(saved, chosen) | {
        key: typed[key] for key in (*LOCAL_KEYS, "results", "predict")
    }
    # A run skips figures to save time, which is no reason for a later report to lack them.
    # And whoever opens a supplement need not have its code at hand.
    config["report"] |= {key: typed["report"][key] for key in ("figures", "code")}
    if "metrics" in asked.chosen:
        config["metrics"] = dict(_metric_cards(asked.settings.experiment.metrics, results.metrics))
    settings = parsed(config)
    check_metrics(settings.experiment, results.metrics)

    was, now = map(_fixed_settings, (results.settings, settings))
    for key in now | was:
        if was.get(key) != now.get(key):
            old, new = was.get(key, saved.get(key)), now.get(key, config.get(key))
            raise UserError(
                f"The saved results were made with {key}={old}, so they cannot be shown or "
                f"extended with {key}={new}. That needs a run of its own."
            )
    return settings


def _fixed_settings(settings: Settings) -> dict[str, Any]:
    reading = settings.reading.model_dump(include={*keys_of(ReadOptions), "embedder"})
    reading["header"] = str(reading["header"])  # as True == 1
    return deciding_settings(settings.experiment) | reading


def _metric_cards(
    chosen: Mapping[str, MetricCard], saved: Mapping[str, MetricCard]
) -> list[tuple[str, dict[str, Any]]]:
    for name, card in chosen.items():
        if not card.target and name not in saved:
            hint = did_you_mean(name, [*saved, *Catalog().metric_cards()])
            raise UserError(f"There is no metric '{name}', here or in the saved results. {hint}")
    return [(n, (card if card.target else saved[n]).model_dump()) for n, card in chosen.items()]


def _check_runnable(
    results: Results,
    metrics: Mapping[str, MetricCard],
    asked: Command,
    catalog: Catalog,
    objects: Objects,
) -> None:
    """Refuse further fits where the code behind the saved splits or tuning is not available."""
    experiment, reading = results.experiment, results.settings.reading
    if reading.scores is not None:
        raise UserError("These results rate a file of scores, so there is no data to fit on.")
    for group, card in (("protocol", experiment.protocol), ("study", experiment.study)):
        if card is None or (group == "protocol" and objects.splitter is not None):
            continue
        if card.target.startswith(OBJECT_PREFIX) or not catalog.has_target(group, card.target):
            raise UserError(
                f"The saved results use the {group} {card.target}, which no card here names. "
                "To fit further detectors, give its card with --config-dir, or pass the object."
            )
    tuned_by = experiment.tuning_metric
    if experiment.tuning_mode.chooses and tuned_by not in {*metrics, *Catalog().metric_cards()}:
        raise UserError(
            f"tuning_metric={tuned_by} needs its card, by --config-dir, or its function."
        )
    for name, embedder in reading.embedders.items():
        if not (has_card(embedder, catalog) or embedder.model in asked.settings.reading.embedder):
            raise UserError(
                f"The saved results use the model {embedder.model}, which no card here names. "
                f"To fetch and run it, add embedder={name}."
            )


def _fitting_settings(
    results: Results, asked: Command, folders: list[Path], catalog: Catalog, objects: Objects
) -> Settings:
    """Return the saved settings without detectors, and with the data where it is now."""
    reading = results.settings.reading
    wanted = {name: card for name, card in reading.datasets.items() if name not in objects.datasets}
    files = {name: str(each.file) for name, each in results.datasets.items() if each.file}
    typed = [*asked.settings.reading.data, *filter(None, [asked.settings.reading.test_data])]
    moved = moved_inputs(typed, asked.settings.reading.images)
    if (
        labels := asked.settings.reading.label_file
    ):  # which may have its dataset's stem, but is not that
        moved["label_file="] = expand_home(labels)
    cards, problems = relocated_cards(wanted, files, folders, moved, catalog.has_download)
    if problems:
        raise UserError(f"Cannot fit beside the saved results: {problems[0]}")
    cards |= {name: card for name, card in reading.datasets.items() if name in objects.datasets}
    return results.settings.for_refit({}, cards)
