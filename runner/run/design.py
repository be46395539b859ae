"""The design of a run, and the combinations of settings that it cannot have."""

from dataclasses import dataclass

from runner.config.experiment import ExperimentSettings
from runner.data.dataset import Dataset
from runner.errors import UserError
from runner.protocols import Protocol
from runner.studies import Condition, Study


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

    def check_labels(self, dataset: Dataset) -> None:
        """Refuse what needs the labels of training rows, where the dataset has none."""
        if dataset.has_training_labels:
            return
        card = self.protocol.card
        needs_them = {
            f"protocol={card.name}": not self.protocol.keeps_files_split,
            f"protocol.column={card.column}": card.column,
            "labelled=": self.experiment.labelled,
            "contamination=oracle": "oracle" in self.experiment.contamination,
            "a study": self.study,
        }
        for key in filter(needs_them.get, needs_them):
            raise UserError(
                f"The training rows of '{dataset.name}' have no labels, which {key} needs. "
                "Leave that out, or give unlabelled=inlier if they are all known to be inliers."
            )

    def conditions(self) -> list[tuple[Condition | None, Protocol]]:
        """List the study's conditions, each with its protocol. Without a study there is one."""
        if self.study is None:
            return [(None, self.protocol)]
        conditions = self.study.conditions()
        return [(each, self.study.protocol(each, self.protocol)) for each in conditions]
