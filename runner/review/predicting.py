"""`predict=`: score a file with a detector that is fitted in a process of its own."""

import logging
from dataclasses import replace
from functools import cached_property, partial

import pandas as pd

from runner.analysis.overview import Analysis
from runner.config.catalog import Catalog
from runner.config.command_schemas import Predict
from runner.config.locations import expand_home
from runner.data.files import read_new_rows
from runner.data.profile import dataset_checksum
from runner.data.staging import checksum
from runner.detectors.checking import staged_objects
from runner.errors import UserError
from runner.execution.processes.pool import Pool
from runner.execution.processes.worker import Stopped, Worker
from runner.execution.store import key_of
from runner.interrupts import result_of
from runner.results.model import Results
from runner.review.final_fit import FinalFit, Scored
from runner.review.precision import expected_findings
from runner.review.prediction import Prediction, review_rows, warnings_about
from runner.review.preparation import Preparation
from runner.run.pipeline import Objects
from runner.wording import valid_text

_log = logging.getLogger("runner")
_SCORE = "runner.review.predictor:score_in_worker"  # by name, so that only a worker imports it


class Predicting(Preparation):
    """Also reads the file to score before any fit, as it may be refused."""

    def __init__(self, command: Predict, catalog: Catalog, objects: Objects) -> None:
        reading = command.settings.reading
        if not (file := expand_home(str(reading.predict))).exists():
            raise UserError(f"predict={reading.predict}: there is no such file.")
        self._is_alone = not (reading.data or reading.datasets)
        if self._is_alone:
            command = replace(command, settings=command.settings.changed(data=[reading.predict]))
        super().__init__(command, catalog, objects, ignores_labels=self._is_alone)
        self._file, self._new = (
            valid_text(file.name),
            read_new_rows(file, self.dataset, self.options),
        )
        if self._new.notes and not self._is_alone:
            _log.info(f"{self._file}: {'; '.join(self._new.notes)}")

    @cached_property
    def rows_checksum(self) -> str:
        """A checksum of both tables, by which a new export gets a folder of its own."""
        ids = pd.util.hash_pandas_object(self._new.ids.reset_index()).to_numpy()
        return key_of(dataset_checksum(self.dataset), checksum(self._new.X, ids))

    def prediction(self, results: Results | None, pool: Pool) -> Prediction:
        """Fit the detector that the benchmark's `results` choose, or else the only one."""
        chosen = self.choose(results)
        fit = self.final_fit(chosen, pool.scratch)
        scored = self._scored(fit, pool)
        rows, findings = review_rows(scored, self._new, self.dataset), None
        if results:
            counts = int(rows["flagged"].sum()), len(rows)
            findings = expected_findings(
                Analysis(results), chosen.point, *counts, self.outlier_share
            )
        return Prediction(
            rows,
            len(scored.reasons),
            self._file,
            chosen,
            "" if self._is_alone else self.dataset.name,
            fit.job.rows.train_rows,
            fit.on_inliers,
            fit.rule,
            scored.threshold,
            self._new.notes,
            warnings_about(rows, scored),
            findings,
            self.rows_checksum,
        )

    def _scored(self, fit: FinalFit, pool: Pool) -> Scored:
        execution, X = self.settings.execution, self._new.X
        pickled = self._objects.pickled_detectors.get(fit.point.name)
        if execution.debug:
            from runner.detectors.debugging import copied_objects
            from runner.review.predictor import Predictor

            return Predictor(fit, pool.scratch, copied_objects(pickled)).review(X)
        blueprint = replace(fit.job.blueprint, objects_file=staged_objects(pickled, pool.scratch))
        fit = replace(fit, job=replace(fit.job, blueprint=blueprint))
        call = partial(Worker.call_isolated, timeout=execution.timeout)
        try:
            scored: Scored = result_of(pool.submit(call, _SCORE, fit, pool.scratch, X))
        except Stopped as stop:
            raise UserError(f"The final fit of '{fit.point.name}' failed: {stop}.") from None
        return scored
