"""Calls to Hydra and OmegaConf, and checks for the Hydra settings that are not supported."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from typing import Any, cast

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigNode, ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import OmegaConfBaseException

from runner.config.catalog import Catalog
from runner.config.overrides import Override, quoted
from runner.errors import UserError, nearest_choice

_SUPPORTED = (
    *("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir", "hydra.sweeper.params"),
    *("hydra.mode", "hydra.job.name", "hydra.job.config.override_dirname"),
)
# Values that ask for what happens anyway.
_HARMLESS = {
    "hydra.job.chdir": {"false", "null"},
    "hydra.output_subdir": {"null"},
    "hydra.verbose": {"false"},
    "hydra/launcher": {"basic"},
    "hydra/sweeper": {"basic"},
    "hydra/job_logging": {"disabled", "none"},
    "hydra/hydra_logging": {"disabled", "none"},
}
_ADVICE = {
    "launcher": "Fits run in parallel with jobs=N, and on a cluster with engine=dask.",
    "sweeper": "-m runs every combination, and a card's grid with tuning= searches parameters.",
    "searchpath": "Name your folder of configs with --config-dir.",
    "job.chdir": "The working directory never changes; out= names the report's folder.",
    "job.env_": "Set the variable in your shell, and the workers inherit it.",
    "output_subdir": "The settings are kept in the report's manifest.json.",
    "verbose": "debug=true shows warnings and tracebacks.",
}
_FILLED_IN_BY_HYDRA = (
    *("hydra.runtime", "hydra.overrides", "hydra.searchpath"),
    *("hydra.job.override_dirname", "hydra.job.config_name"),
)
_LOCK = threading.RLock()


def check_hydra_key(key: str, text: str) -> bool:
    """Return True for a supported Hydra key and False for a harmless one. Refuse any other."""
    if any(f"{key}.".startswith(f"{each}.") for each in _SUPPORTED):
        return True
    if text.lower() in _HARMLESS.get(key, ()):
        return False
    advice = (text for topic, text in _ADVICE.items() if key[len("hydra.") :].startswith(topic))
    fallback = f"Of Hydra's own settings, only {', '.join(_SUPPORTED)} are read."
    raise UserError(f"{key} is not supported. {next(advice, fallback)}")


def hydra_config(overrides: Sequence[Override], catalog: Catalog) -> dict[str, Any]:
    """Compose a config, with interpolations unresolved and Hydra's settings under `hydra`."""
    try:
        config = _call_compose(overrides, catalog)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, KeyError, ValueError) as error:
        raise _as_user_error(error, catalog) from None
    if catalog.config_dir:  # no built-in card or experiment has a `hydra:` block
        _check_hydra_block(config["hydra"])

    read = ("mode", "run", "sweep", "sweeper", "job", "runtime", "overrides")
    hydra = config["hydra"] = {key: config["hydra"][key] for key in read}
    hydra["runtime"]["started"] = datetime.now().astimezone().isoformat()
    return config


class _Members(dict[str, Any]):
    """Cards in Hydra's store, converted only when chosen. Converting all would take a second."""

    def __getitem__(self, name: str) -> ConfigNode:
        node = OmegaConf.structured(super().__getitem__(name))
        return ConfigNode(name, node, group="datasets", package=None, provider=None)


def _call_compose(overrides: Sequence[Override], catalog: Catalog) -> dict[str, Any]:
    folders = ",".join(quoted(f"file://{root}") for root in catalog.roots[1:])
    arguments = [*map(str, overrides), f"hydra.searchpath=[{folders}]", "hydra/output=unset"]
    with _isolated_hydra():
        store = ConfigStore.instance()
        members = catalog.members().items()
        store.repo["datasets"] = _Members({f"{name}.yaml": {name: card} for name, card in members})
        # Blank Hydra's default folders and job name, so that any that is set is the user's.
        unset = {"run": {"dir": ""}, "sweep": {"dir": "", "subdir": ""}, "job": {"name": ""}}
        store.store(group="hydra/output", name="unset", node=unset, package="hydra")
        # @hydra.main would exit the process, and crashes on Python 3.14.
        initialize_config_dir(str(catalog.roots[0]), version_base="1.3")
        config = compose("config", arguments, return_hydra_config=True)
        return cast(dict[str, Any], OmegaConf.to_container(config, enum_to_str=True))


@contextmanager
def _isolated_hydra() -> Iterator[None]:
    """Swap out Hydra's global state, because the caller may be a Hydra app too."""
    Plugins.instance()  # puts the basic launcher and sweeper into the store
    store, version = ConfigStore.instance(), VersionBase.instance()
    with _LOCK:
        ours = [
            (GlobalHydra.instance(), "hydra", None),
            (JobRuntime(), "conf", OmegaConf.create()),
            (version, "version_base", version.version_base),
            (store, "repo", {"hydra": store.repo["hydra"] | {"output": {}}}),
            # Hydra replaces resolvers, and OmegaConf has no public way to read one.
            (BaseContainer, "_resolvers", dict(BaseContainer._resolvers)),
        ]
        theirs = [(owner, name, getattr(owner, name)) for owner, name, _ in ours]
        try:
            for owner, name, value in ours:
                setattr(owner, name, value)
            yield
        finally:
            for owner, name, value in theirs:
                setattr(owner, name, value)


def _as_user_error(error: Exception, catalog: Catalog) -> UserError:
    if isinstance(error, MissingConfigException) and "/" in (error.missing_cfg_file or ""):
        group, _, name = str(error.missing_cfg_file).partition("/")
        if group == "hydra":
            check_hydra_key(f"hydra/{name.partition('/')[0]}", "")
        catalog.require(group, name)
    cause = " ".join((str(error) or str(error.__cause__)).split("\n\n")[0].split())
    for topic in ("launcher", "sweeper"):
        if f"Basic{topic.title()}Conf" in cause:
            cause += f". {_ADVICE[topic]}"
    return UserError(f"Cannot compose the configuration: {cause}")


def _check_hydra_block(hydra: Mapping[str, Any]) -> None:
    """Refuse the unsupported Hydra settings that a user's files have changed."""
    defaults, skipped = _default_hydra_block(), list(_FILLED_IN_BY_HYDRA)
    for group, choice in hydra["runtime"]["choices"].items():
        if group.startswith("hydra/") and choice != defaults.get(f"hydra.runtime.choices.{group}"):
            check_hydra_key(group, str(choice))
            skipped.append(group.replace("/", "."))
    for key, value in leaves(hydra, "hydra."):
        if value != defaults.get(key) and not key.startswith(tuple(skipped)):
            check_hydra_key(key, "null" if value is None else str(value))


@cache
def _default_hydra_block() -> dict[str, Any]:
    return dict(leaves(_call_compose([], Catalog())["hydra"], "hydra."))


def leaves(config: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each dotted key of a nested mapping, with its value."""
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def interpolated(config: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    """Return these keys, or all but `hydra`, with each `${...}` replaced by its value."""
    wanted = {key: config[key] for key in keys or config if key != "hydra"}
    if not any(_has_interpolation(value) for value in wanted.values()):
        return wanted
    started = config.get("hydra", {}).get("runtime", {}).get("started")
    now = datetime.fromisoformat(started) if started else datetime.now().astimezone()
    with _isolated_hydra():
        setup_globals()
        # Unlike Hydra's resolvers, these give all jobs one time and refuse a mistyped name.
        OmegaConf.register_new_resolver("now", lambda form: now.strftime(form), replace=True)
        OmegaConf.register_new_resolver("hydra", _hydra_setting, replace=True)
        try:
            node = OmegaConf.create(dict(config), flags={"allow_objects": True})
            return {key: _filled_in(value, node, key, key) for key, value in wanted.items()}
        except OmegaConfBaseException as error:
            cause = str(error).partition("\n")[0].removesuffix(".")
            absent = re.match("Interpolation key '([^']*)", cause)
            hint = nearest_choice(absent[1], dict(leaves(config))) if absent else ""
            advice = f"{hint} For a literal ${{, write \\${{.".lstrip()
            raise UserError(
                f"Cannot fill in the ${{...}} of {error.full_key}: {cause}. {advice}"
            ) from None


def _has_interpolation(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_interpolation, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and "${" in value


def _filled_in(value: Any, parent: Any, at: Any, key: str) -> Any:
    """Resolve `value` through `parent[at]`, OmegaConf's copy. Keep a caller's own objects."""
    if not _has_interpolation(value):
        return value
    node = parent[at]
    if isinstance(value, dict):
        return {name: _filled_in(item, node, name, f"{key}.{name}") for name, item in value.items()}
    if isinstance(value, list):
        return [_filled_in(item, node, place, key) for place, item in enumerate(value)]
    if OmegaConf.is_config(node):
        return OmegaConf.to_container(node, resolve=True)
    if isinstance(node, str) and node.count("{'") > value.count("{'"):
        raise UserError(
            f"{key}={value} would hold a whole section as text. Name one value of it, "
            "as in ${protocol.name}."
        )
    return node


def _hydra_setting(path: str, *, _root_: DictConfig) -> Any:
    if (value := OmegaConf.select(_root_, f"hydra.{path}")) in (None, ""):
        raise ValueError(f"hydra.{path} has no value in this run")
    return value
