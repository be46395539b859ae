"""Inspecting a detector's interface: its methods, its need for labels, and its scores' sign."""

import inspect
from contextlib import suppress
from enum import StrEnum
from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, OutlierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from runner.errors import UserError

SCORING_METHODS = ("decision_function", "predict_score", "score_samples", "predict_proba")
ASK_FOR_CONVENTION = (
    "its class does not show which way its scores run. Set convention to pyod if higher is more "
    "outlying, or to sklearn if higher is more normal: in its card or, from Python, as "
    '{"target": detector, "convention": "sklearn"}'
)
_WRAPPER = """
    class Wrapped:
        def fit(self, X):
            self.model = {kind}()
            self.model.{fit}(X)

        def decision_function(self, X):
            return self.model.{score}(X)  # one score a row; higher is more outlying
"""


class Convention(StrEnum):
    PYOD = "pyod"  # higher is more outlying
    SKLEARN = "sklearn"  # higher is more normal
    CLASSIFIER = "classifier"  # the probability of class 1


def check_interface(name: str, detector: Any) -> None:
    """Refuse a class or an object that cannot be fitted and scored, and show a wrapper."""
    can_score = any(has_method(detector, method) for method in SCORING_METHODS)
    required = _required_by_fit(detector)
    takes_rows = required is None or len(required) == 1 or fit_requires_y(detector)
    if hasattr(detector, "fit") and takes_rows and can_score:
        return
    kind = class_of(detector)
    methods = [each for each in dir(kind) if each[0] != "_" and callable(getattr(kind, each, None))]
    fit, score = (
        next((method for word in words for method in methods if word in method), words[0])
        for words in (("fit", "train", "learn"), ("score", "decision", "predict", "detect"))
    )
    error = UserError(
        f"The detector '{name}' needs the methods fit(X) and decision_function(X), which "
        f"{kind.__name__} lacks. Wrap it in a class like this one, and use that:"
    )
    error.add_note(_WRAPPER.format(kind=kind.__name__, fit=fit, score=score))
    raise error


def final_estimator(detector: Any) -> Any:
    """Return the estimator whose scores pass unchanged through pipelines, searches and proxies."""
    if inspect.isclass(detector):
        return detector
    if isinstance(detector, Pipeline):
        return final_estimator(detector[-1])
    if _is_sklearn_wrapper(detector):
        return final_estimator(getattr(detector, "best_estimator_", detector.estimator))
    owner = getattr(getattr(detector, "decision_function", None), "__self__", detector)
    return (
        final_estimator(owner)
        if isinstance(owner, BaseEstimator) and owner is not detector
        else detector
    )


def convention_of(detector: Any) -> Convention | None:
    """Infer the convention of a class or an object, or return None if nothing shows it."""
    core = final_estimator(detector)
    kind = class_of(core)
    # PyOD tags its detectors as scikit-learn's outlier detectors, though their sign is opposite.
    if _is_pyod(kind):
        return Convention.PYOD
    if issubclass(kind, ClassifierMixin) or _estimator_type(core) == "classifier":
        return Convention.CLASSIFIER
    if issubclass(kind, OutlierMixin):
        return Convention.SKLEARN
    if _estimator_type(core) == "outlier_detector":
        # A wrapper of a PyOD detector may have turned its sign, or only have copied its tags.
        wraps_pyod = any(_is_pyod(type(part)) for part in vars(core).values())
        return None if wraps_pyod else Convention.SKLEARN
    if has_method(core, "decision_function") or has_method(core, "predict_score"):
        return Convention.PYOD
    if getattr(getattr(kind, "score_samples", None), "__module__", "").startswith("sklearn."):
        return Convention.SKLEARN  # a log-likelihood
    return None


def needs_labels(detector: Any) -> bool:
    """Return whether a class or an object plainly cannot be fitted without labels.

    ADBench passes `y` to every method, so a class with its `predict_score` may never read it.
    """
    if convention_of(detector) is Convention.CLASSIFIER:
        return True
    return fit_requires_y(detector) and not has_method(detector, "predict_score")


def fit_requires_y(detector: Any) -> bool:
    return len(_required_by_fit(detector) or ()) == 2


def _required_by_fit(detector: Any) -> list[str] | None:
    """Return the names of the arguments that `fit` needs, or None where that cannot be seen."""
    fit = inspect.getattr_static(class_of(final_estimator(detector)), "fit", None)
    if not inspect.isfunction(fit):
        return None
    parameters = list(inspect.signature(fit).parameters.values())
    if any(each.kind is each.VAR_POSITIONAL for each in parameters):
        return None
    rows, rest = parameters[1:2], parameters[2:]
    required = [
        each for each in rest if each.default is each.empty and each.kind != each.VAR_KEYWORD
    ]
    return [each.name for each in (*rows, *required)]


def _is_pyod(kind: type) -> bool:
    """Tell whether a class is PyOD's, or our estimator, which has its signs and its tags."""
    # By name, so that a caller's process need not import PyOD.
    modules = ("pyod.models.base", "runner.api.estimator")
    return any(base.__module__ in modules for base in kind.__mro__)


def class_of(detector: Any) -> type:
    return detector if inspect.isclass(detector) else type(detector)


def has_method(detector: Any, method: str) -> bool:
    # scikit-learn's LOF hides its methods from an object until `novelty` is set.
    return hasattr(detector, method) or hasattr(type(detector), method)


def _is_sklearn_wrapper(detector: Any) -> bool:
    """Detect a wrapper such as a grid search. An ensemble is none, as it makes its own scores."""
    method = getattr(type(detector), "decision_function", None)
    module = getattr(method, "__module__", None) or type(detector).__module__
    return (
        (isinstance(detector, MetaEstimatorMixin) or module.startswith("sklearn.frozen"))
        and module.startswith("sklearn.")
        and not isinstance(detector, ClassifierMixin | OutlierMixin)
        and getattr(detector, "estimator", None) is not None
    )


def _estimator_type(detector: Any) -> str | None:
    """Return the type in scikit-learn's tags, which only an object has, or in the old attribute."""
    if not inspect.isclass(detector) and hasattr(detector, "__sklearn_tags__"):
        with suppress(AttributeError):  # a mixin without BaseEstimator
            return get_tags(detector).estimator_type  # type: ignore[no-any-return]
    return getattr(detector, "_estimator_type", None)
