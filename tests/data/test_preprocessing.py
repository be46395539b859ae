import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from runner.data import preprocessing


def preprocessed(*arguments):
    return preprocessing.preprocessed(*arguments)[0]


SCALERS = {"standard": StandardScaler, "minmax": MinMaxScaler, "robust": RobustScaler}
TRAIN, TEST = np.random.default_rng(0).normal(10, size=(2, 40, 3))

pytestmark = [pytest.mark.parametrize("scaler", SCALERS), pytest.mark.filterwarnings("error")]


def test_ordinary_data_is_scikit_learns_to_the_last_bit(scaler):
    units = [1e-7, 0, 1e40]
    parts = [TRAIN * units, TEST * units + [0, 5, 0]]
    fitted = SCALERS[scaler]().fit(parts[0])
    for ours, part in zip(preprocessed(parts, (), scaler), parts, strict=True):
        np.testing.assert_array_equal(ours, fitted.transform(part))


@pytest.mark.parametrize("unit", [1e-300, 1e-20, 1e300])
def test_a_columns_unit_does_not_matter(scaler, unit):
    scaled = preprocessed([TRAIN * [unit, 1, 1], TEST * [unit, 1, 1]], (), scaler)
    np.testing.assert_allclose(scaled, preprocessed([TRAIN, TEST], (), scaler), atol=1e-12)


@pytest.mark.parametrize("part", [0, 1], ids=["in training", "in test"])
def test_huge_cells_stay_the_farthest_and_fit_a_float32(scaler, part):
    parts = [TRAIN / 100, TEST / 100]
    parts[part][:3, 0] = [1.7e308, 1e300, -1e300]
    column = preprocessed(parts, (), scaler)[part][:, 0]
    assert np.abs(column).max() < np.finfo(np.float32).max
    assert column[0] > column[1] > column[3:].max() >= column[3:].min() > column[2]


def claims():
    """An amount beside a category, in which 2 and 3 occur once and a gap is common."""
    category = np.r_[2, 3, [np.nan] * 8, np.arange(390) % 2]
    return np.c_[np.random.default_rng(0).normal(size=400), category]


def test_a_rare_category_weighs_no_more_than_four_deviations(scaler):
    [train] = preprocessed([claims()], (1,), scaler)
    assert train.shape[1] == 1 + 3 + 1
    assert np.ptp(train[:, 1:], axis=0).max() == pytest.approx(4 if scaler == "standard" else 1)


@pytest.mark.parametrize("first", [0, 2], ids=["beside rare ones", "without rare ones"])
def test_an_unseen_category_is_as_far_as_a_rare_one(scaler, first):
    new = np.array([[0, 0], [0, 2], [0, 9]], dtype=float)
    _, (common, rare, unseen) = preprocessed([claims()[first:], new], (1,), scaler)
    assert list(unseen) == list(rare)
    assert unseen[-1] - common[-1] == pytest.approx(4 if scaler == "standard" else 1)
