"""Where and how the fits are run."""

from typing import Any, Literal

from pydantic import PositiveFloat, PositiveInt

from runner.config.fields import Section, Text


class DaskOptions(Section):
    address: str | None
    slurm: dict[str, Any] | None
    workers: PositiveInt


class ExecutionSettings(Section):
    store: Text | None
    jobs: PositiveInt | None
    timeout: PositiveFloat
    memory_limit: PositiveFloat | None
    strict: bool
    share_work: bool
    device: str
    engine: Literal["local", "dask"]
    dask: DaskOptions
    debug: bool
    retry_timeouts: bool
