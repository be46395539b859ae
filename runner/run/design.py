"""The design of a run, and the combinations of settings that it cannot have."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from runner.config.catalog import Catalog
from runner.config.command_schemas import OwnSplit
from runner.config.experiment import ExperimentSettings, ProtocolCard
from runner.data.dataset import Dataset
from runner.errors import UserError
from runner.protocols import Protocol
from runner.protocols.splitters import load_protocol
from runner.studies import Condition, Study

_log = logging.getLogger("runner")


@dataclass(frozen=True)
class Design:
    """An experiment's settings, with the protocol and the study that their cards name."""

    experiment: ExperimentSettings
    protocol: Protocol
    study: Study | None = None

    def __post_init__(self) -> None:
        experiment, name = self.experiment, self.protocol.card.name
        follows_the_file = self.protocol.follows_the_file or self.protocol.card.column
        if follows_the_file and not self.keeps_rows:
            raise UserError(f"This study draws new rows, so protocol={name} has no split to keep.")
        if experiment.tuning_mode.needs_validation_rows and not self.protocol.has_test_part:
            raise UserError(
                f"tuning={experiment.tuning} needs labelled rows apart from the scored ones, and "
                f"protocol={name} has none. Use holdout, novelty or cv, or tuning=mean."
            )
        can_reveal = self.protocol.has_test_part and self.protocol.trains_on_outliers
        if experiment.labelled and not can_reveal:
            raise UserError(
                "labelled= reveals outliers among training rows that are not scored, and "
                f"protocol={name} has none. Use holdout or cv."
            )

    @property
    def keeps_rows(self) -> bool:
        """Whether the rows that are split are the file's own, and not a study's."""
        return not (self.study and self.study.draws_new_rows)

    def suited_to(
        self, dataset: Dataset, own_split: OwnSplit, earlier: Sequence[str] = ()
    ) -> "Design":
        """Switch to protocol=given if the first dataset has its own split. The rest must match."""
        has_split = dataset.is_test is not None
        may_switch = own_split is not OwnSplit.AS_CHOSEN and self.keeps_rows
        if not may_switch or has_split == self.protocol.keeps_files_split:
            return self
        if earlier:
            having, lacking = (
                (dataset.name, earlier[0]) if has_split else (earlier[0], dataset.name)
            )
            raise UserError(
                f"'{having}' has its own training and test parts, and '{lacking}' has none. Add "
                "protocol=holdout to split all the datasets anew, or run the two kinds apart."
            )
        if own_split is OwnSplit.ASK:
            raise UserError(
                f"'{dataset.name}' has its own training and test parts. Add protocol=given to keep "
                "them, or protocol=holdout to split it anew."
            )
        _log.info("The data has its own training and test parts, so the protocol is given.")
        card = ProtocolCard(**Catalog().card("protocol", "given"))
        experiment = self.experiment.model_copy(update={"protocol": card})
        return Design(experiment, load_protocol(card), self.study)

    def check_labels(self, dataset: Dataset) -> None:
        """Refuse what needs the labels of training rows, where the dataset has none."""
        if dataset.label and dataset.has_training_labels:
            return
        card = self.protocol.card
        needs_them = {
            f"protocol={card.name}": dataset.label and not self.protocol.keeps_files_split,
            f"protocol.column={card.column}": card.column,
            "labelled=": self.experiment.labelled,
            "contamination=oracle": "oracle" in self.experiment.contamination,
            "a study": self.study,
        }
        for key in filter(needs_them.get, needs_them):
            way = ", or give unlabelled=inlier if they are all known to be inliers"
            raise UserError(
                f"The training rows of '{dataset.name}' have no labels, which {key} needs. "
                f"Leave that out{way if dataset.label else ''}."
            )

    def conditions(self) -> list[tuple[Condition | None, Protocol]]:
        """List the study's conditions, each with its protocol. Without a study there is one."""
        if self.study is None:
            return [(None, self.protocol)]
        conditions = self.study.conditions()
        return [(each, self.study.protocol(each, self.protocol)) for each in conditions]
