"""Each command refuses the keys that it would not use."""

import pytest

from runner.config import command_schemas as schemas
from runner.config.catalog import Catalog
from runner.config.overrides import Override
from runner.config.settings import PARTS
from runner.config.sweeps import compose_jobs
from runner.config.validation import keys_of
from runner.errors import UserError


def command(arguments):
    overrides = [Override.parse(each) for each in arguments.split()]
    return compose_jobs(overrides, Catalog(), multirun=False)[0].command


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        ("datasets=[wine]", schemas.Command),
        ("scores=s.csv top_n=5 jobs=1", schemas.Rate),
        ("results=r baseline=knn", schemas.Reopen),
        ("results=r detectors=[iforest,lof,knn,ecod,pca] data=moved.csv", schemas.Extend),
        ("side_by_side=[a,b] seeds=[0]", schemas.Compare),
        ("data=a.csv predict=b.csv outlier_rate=[native]", schemas.Predict),
    ],
)
def test_the_keys_choose_the_command(arguments, kind):
    assert type(command(arguments)) is kind


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"scores=s.csv {each}" for each in ("datasets=[wine]", "seeds=[1]", "protocol=cv")),
        *(f"scores=s.csv {each}" for each in ("detectors=[knn]", "results=r", "predict=p.csv")),
        *(f"results=r {each}" for each in ("data=a.csv", "search=true")),
        *(f"side_by_side=[a,b] {each}" for each in ("detectors=[knn]", "results=r")),
        *(f"predict=p.csv {each}" for each in ("outlier_rate=[0.1]", "text=[memo]", "results=r")),
    ],
)
@pytest.mark.slow
def test_a_key_that_would_be_ignored_is_refused_by_name(arguments):
    key = arguments.split()[1].partition("=")[0]
    with pytest.raises(UserError, match=rf"take {key}\.|{key} applies"):
        command(arguments)


def test_every_key_is_taken_by_some_command():
    taken = {*schemas.Extend.takes, *schemas.Rate.takes, *schemas.Compare.takes, "predict"}
    assert {key.partition(".")[0] for key in taken} == set(keys_of(*PARTS.values()))


def test_changed_settings_are_checked():
    with pytest.raises(ValueError, match="seeds"):
        command("datasets=[wine]").settings.changed(seeds=[-1])
