import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, train_test_split

from runner.config.cards import DatasetCard
from runner.config.catalog import Catalog
from runner.config.compose import compose_settings
from runner.config.overrides import Override
from runner.data.dataset import Dataset
from runner.data.preprocessing import preprocessed
from runner.data.profile import profile_of
from runner.data.sampling import row_identities
from runner.errors import UserError
from runner.protocols.splitters import load_protocol
from runner.run.cases import CaseMaker
from runner.run.design import Design
from runner.studies.study import load_study


def sorted_by_class(inliers=200, outliers=40, **fields):
    X = np.random.default_rng(0).normal(size=(inliers + outliers, 3))
    return Dataset("made", X, np.arange(len(X)) >= inliers, ("a", "b", "c"), **fields)


@pytest.fixture
def cases(tmp_path):
    """Return each case with its training and scored row numbers."""

    def cases(dataset, *arguments):
        overrides = [Override.parse(each) for each in ("seeds=[3]", *arguments)]
        experiment = compose_settings(overrides, Catalog()).experiment
        study = experiment.study and load_study(experiment.study)
        design = Design(experiment, load_protocol(experiment.protocol), study)
        for case in CaseMaker(dataset, design, tmp_path).cases():
            names = [case.rows.train, case.rows.test or case.rows.train] if case.rows else []
            yield case, *(np.load(tmp_path / name) for name in names)

    return lambda *arguments: list(cases(*arguments))


def test_holdout_is_scikit_learns_split(cases):
    data = sorted_by_class()
    [(_, train, test)] = cases(data)
    expected = train_test_split(np.arange(240), test_size=0.3, stratify=data.y, random_state=3)
    assert [train.tolist(), test.tolist()] == [part.tolist() for part in expected]


def test_novelty_trains_on_half_of_the_inliers(cases):
    [(case, train, test)] = cases(sorted_by_class(), "protocol=novelty")
    assert (len(train), case.train_labels.sum(), case.test_labels.sum()) == (100, 0, 40)
    assert sorted([*train, *test]) == list(range(240))


def test_cv_scores_scikit_learns_folds(cases):
    data = sorted_by_class()
    folds = StratifiedKFold(4, shuffle=True, random_state=3).split(data.X, data.y)
    made = cases(data, "protocol=cv", "protocol.folds=4")
    assert [(case.columns["fold"], sorted(test)) for case, _, test in made] == [
        (fold, test.tolist()) for fold, (_, test) in enumerate(folds)
    ]


def test_given_keeps_the_files_parts_and_resamples_only_the_scored_one(cases):
    data = sorted_by_class(is_test=np.arange(240) >= 110)
    [(case, train, test)] = cases(data, "protocol=given", "outlier_rate=0.1")
    assert sorted(train) == list(range(110))
    assert (len(test), case.test_labels.sum()) == (100, 10)
    with pytest.raises(UserError, match="own train and test"):
        cases(sorted_by_class(), "protocol=given")


@pytest.mark.parametrize("protocol", ["holdout", "transductive", "novelty", "cv", "given"])
def test_row_order_does_not_give_the_labels_away(cases, protocol):
    data = sorted_by_class(2000, 400, is_test=np.arange(2400) % 2 == 0)
    for case, *_ in cases(data, f"protocol={protocol}"):
        for labels in (case.train_labels, case.test_labels):
            if labels.any():
                assert 0.4 < np.flatnonzero(labels).mean() / len(labels) < 0.6


@pytest.mark.parametrize(("rate", "inliers", "outliers"), [(0.05, 200, 11), (0.4, 60, 40)])
def test_an_outlier_rate_drops_rows_of_one_class(cases, rate, inliers, outliers):
    [(case, rows, _)] = cases(sorted_by_class(), "protocol=transductive", f"outlier_rate={rate}")
    assert np.bincount(case.test_labels).tolist() == [inliers, outliers]
    assert len(set(rows)) == len(rows)


@pytest.mark.parametrize("rate", [0.001, 0.015])
def test_too_few_outliers_are_skipped_with_the_reason(cases, rate):
    [(case,)] = cases(sorted_by_class(), f"outlier_rate={rate}")
    assert "outliers" in case.skipped


def test_max_rows_keeps_the_outlier_share(cases):
    [(case, rows, _)] = cases(sorted_by_class(), "protocol=transductive", "max_rows=60")
    assert (len(set(rows)), case.test_labels.sum()) == (60, 10)


@pytest.mark.parametrize("protocol", ["holdout", "novelty", "cv", "given"])
def test_max_rows_keeps_enough_outliers_to_score(cases, protocol):
    data = sorted_by_class(5000, 24, is_test=np.arange(5024) % 2 == 0)
    for case, train, test in cases(data, f"protocol={protocol}", "max_rows=200"):
        assert case.test_labels.sum() >= 2
        assert len({*train, *test}) == 200


def test_no_group_is_on_both_sides(cases):
    groups = np.array([f"patient {row % 20}" for row in range(240)], dtype=object)
    data = sorted_by_class(set_aside={"patient": groups})
    [(_, train, test)] = cases(data, "protocol=group", "protocol.column=patient")
    assert (len({*groups[train]}), len({*groups[test]}), len({*train, *test})) == (14, 6, 240)


def test_the_earlier_rows_train_and_one_moment_is_not_cut(cases):
    days = np.datetime64("2024-01-01") + np.random.default_rng(0).integers(30, size=240)
    [(_, train, test)] = cases(
        sorted_by_class(set_aside={"day": days}), "protocol=time", "protocol.column=day"
    )
    assert days[train].max() < days[test].min()
    assert 72 <= len(test) < 90
    [(_, train, _)] = cases(sorted_by_class(), "protocol=time")
    assert sorted(train) == list(range(168))


def test_a_column_gives_the_split(cases):
    words = np.array(["Train", "test ", "training"] * 80, dtype=object)
    data = sorted_by_class(set_aside={"part": words})
    [(_, _, test)] = cases(data, "protocol=given", "protocol.column=part")
    assert sorted(test) == list(range(1, 240, 3))


@pytest.mark.parametrize(
    ("values", "arguments", "message"),
    [
        (["train", "valid"], "protocol=given protocol.column=c", "holds 'valid'"),
        (["a", ""], "protocol=group protocol.column=c", "empty in 120"),
        (["1/2/24", "2/1/24"], "protocol=time protocol.column=c", "order of time"),
        (["a", "b"], "protocol.column=c", "splits by no column"),
        (["a", "b"], "protocol=group", "needs its column"),
        (["a", "b"], "protocol=time anomaly_types=[local]", "draws new rows"),
        (["a", "b"], "protocol=transductive tuning=validation", "has none"),
        (["a", "b"], "protocol=novelty labelled=0.1", "has none"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(cases, values, arguments, message):
    data = sorted_by_class(set_aside={"c": np.array(values * 120, dtype=object)})
    with pytest.raises(UserError, match=message):
        cases(data, *arguments.split())


def test_validation_under_novelty_sets_a_stratified_part_of_the_scored_rows_aside(cases):
    arguments = ("protocol=novelty", "tuning=validation", "validation_size=0.25")
    [(case, train, _)] = cases(sorted_by_class(), *arguments)
    assert np.bincount(case.test_labels[case.is_validation]).tolist() == [25, 10]
    assert np.bincount(case.test_labels[case.counted]).tolist() == [75, 30]
    assert len(train) == 100


def test_a_share_of_the_training_outliers_is_revealed_rounded_up(cases, tmp_path):
    made = cases(sorted_by_class(200, 100), "labelled=[0.01,0.1,1]")
    revealed = [np.load(tmp_path / case.rows.revealed) == 1 for case, *_ in made]
    assert [each.sum() for each in revealed] == [1, 7, 70]
    assert (revealed[0] <= revealed[1]).all()
    assert (revealed[2] == made[0][0].train_labels).all()


def test_overlap_is_measured_and_dropping_duplicates_ends_it(cases):
    data = sorted_by_class()
    data.X[:100] = data.X[100:200]
    data.X[0], data.X[100] = 0.0, -0.0
    [(case, train, test)] = cases(data)
    trained = {tuple(row) for row in data.X[train]}
    assert case.train_overlap == np.mean([tuple(row) in trained for row in data.X[test]]) > 0.4
    [(case, train, test)] = cases(data, "duplicates=drop")
    assert (case.train_overlap, len(train) + len(test)) == (0, 140)


@pytest.mark.parametrize("shape", [(40_000, 5), (3, 70_000), (1, 1)])
def test_rows_share_an_identity_only_if_they_are_equal(shape):
    # With so few values, many rows differ only in the order or the signs of their cells.
    X = np.random.default_rng(0).choice([-2.0, -1.0, -0.0, 0.0, 1.0, 2.0], size=shape)
    seen = {}
    expected = [seen.setdefault(tuple(row), len(seen)) for row in X.tolist()]
    assert row_identities(X).tolist() == expected


def test_adbenchs_protocol_leaks(cases):
    [(case, train, test)] = cases(sorted_by_class(), "protocol=adbench_paper")
    assert (len(train), len(test)) == (700, 300)
    assert case.train_overlap > 0.9


def test_outliers_are_duplicated_after_the_split(cases):
    (clean, *_), (case, *_) = cases(sorted_by_class(), "corruptions.duplicated_outliers=[6]")
    assert case.train_labels.sum() == 6 * clean.train_labels.sum()
    assert np.bincount(case.test_labels).tolist() == [60, 6 * 12]
    assert case.train_overlap == 0


def test_pollution_changes_the_training_rows_alone(cases):
    levels = cases(sorted_by_class(), "corruptions.polluted_training=[0.1,0.4]")
    (clean, _, clean_test), (case, train, test), (too_much,) = levels
    assert (clean.train_labels.sum(), case.train_labels.sum(), len(train)) == (0, 11, 111)
    assert test.tolist() == clean_test.tolist()
    assert not set(train) & set(test)
    assert "20 are spare" in too_much.skipped


def test_irrelevant_features_keep_the_split(cases):
    (_, clean, _), (case, train, _) = cases(
        sorted_by_class(), "corruptions.irrelevant_features=0.5"
    )
    assert (case.rows.features, train.tolist()) == (6, clean.tolist())


def test_preprocessing_learns_from_training_rows_alone():
    train = np.array([[1, 0], [2, 1], [9, 1], [np.nan, 0]])
    test = np.array([[np.nan, 1], [17, 2]])
    (_, scored), _ = preprocessed([train, test], (1,), "minmax")
    assert scored.tolist() == [[0.125, 0, 1, 0], [2, 0, 0, 1]]


def test_a_feature_that_gives_the_answer_is_flagged():
    data = sorted_by_class(categorical=(2,))
    data.X[:, 2] = np.arange(240) % 2
    assert profile_of(data, DatasetCard()).separating_features == ()
    data.X[:, 1] = -np.arange(240)
    data.X[:, 2] = np.where(data.y, 1, 2 * (np.arange(240) % 2))
    assert profile_of(data, DatasetCard()).separating_features == ("b", "c")


@pytest.mark.parametrize("protocol", ["holdout", "cv"])
def test_too_few_outliers_name_a_protocol_that_works(protocol, cases):
    data = sorted_by_class(outliers=3)
    assert "protocol=novelty" in cases(data, f"protocol={protocol}")[0][0].skipped
    assert cases(data, "protocol=novelty")[0][0].skipped is None


def test_unlabelled_training_rows_validate_nothing(cases):
    data = sorted_by_class(is_test=np.arange(240) >= 100, has_training_labels=False)
    [(case, _, _)] = cases(data, "protocol=given", "tuning=validation")
    assert case.test_labels[case.is_validation].sum() == 20
