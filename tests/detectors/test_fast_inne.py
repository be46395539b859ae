import numpy as np
import pytest
from pyod.models.inne import INNE
from threadpoolctl import threadpool_limits

from runner.detectors.in_worker.fast_inne import batched_inne
from tests.detectors.test_neighbours import made, scores


@pytest.mark.parametrize("max_samples", [2, "auto", 33, 270])
@pytest.mark.parametrize("features", [1, 3, 70])
@pytest.mark.parametrize("kind", ["distinct", "tied", "duplicated"])
def test_batched_scores_are_pyods_to_the_last_bit(kind, features, max_samples):
    parts, params = made(kind, features), {"n_estimators": 25, "max_samples": max_samples}
    with threadpool_limits(1):
        with batched_inne():
            found = scores(INNE(**params, random_state=1), *parts)
        assert found == scores(INNE(**params, random_state=1), *parts)


def test_share_work_false_times_pyods_own_loops(project):
    [batched], [plain] = (project.fit({"inne": "inne"}, share_work=each) for each in (True, False))
    assert (batched.result.timing.batched_inne, plain.result.timing.batched_inne) == (True, False)
    assert np.array_equal(batched.result.test, plain.result.test)
