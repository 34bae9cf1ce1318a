"""amostra's random forests as scikit-learn estimators, for its pipelines and searches."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._commands import forest
from ._results import Result

__all__ = ["RandomForestClassifier", "RandomForestRegressor"]

# Missing predictors need no imputation.
CHECKS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class _Forest(BaseEstimator):
    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_features: int | float | str | None = "auto",
        max_depth: int | None = None,
        min_samples_split: int | None = None,
        min_samples_leaf: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _mtry(self, features: int) -> int | str | None:
        if isinstance(self.max_features, float):
            return max(1, int(self.max_features * features))
        named: dict[Any, int | None] = {
            "auto": None,
            None: features,
            "sqrt": max(1, int(np.sqrt(features))),
            "log2": max(1, int(np.log2(features))),
        }
        return named.get(self.max_features, self.max_features)

    def _grow(self, formula: str, x: NDArray[Any], y: NDArray[Any], weights: Any, groups: Any) -> Result:
        table = _columns(x) | {"y": y}
        if weights is not None:
            table["weights"] = check_array(
                weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
            )
            if not table["weights"].any():
                raise ValueError("every sample weight is zero")
        if groups is not None:
            table["groups"] = column_or_1d(groups)
        check_consistent_length(*table.values())
        fit = forest(
            table,
            formula,
            weights=None if weights is None else "weights",
            cluster=None if groups is None else "groups",
            trees=self.n_estimators,
            mtry=self._mtry(x.shape[1]),
            max_depth=self.max_depth,
            min_split=self.min_samples_split,
            min_leaf=self.min_samples_leaf,
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
        )
        self.model_ = fit.model
        of_term = {row["term"]: row["importance"] for row in fit.rows}
        importances = np.array([of_term.get(name) or 0.0 for name in _columns(x)])
        self.feature_importances_ = importances / (importances.sum() or 1)
        return fit

    def _predicted(self, x: ArrayLike) -> Result:
        check_is_fitted(self)
        return self.model_.predict(_columns(validate_data(self, x, reset=False, **CHECKS)))


class RandomForestRegressor(RegressorMixin, _Forest):
    """A forest for numbers. `oob_mse_` is its out-of-bag error.

    Its parameters are some of scikit-learn's. `max_features="auto"`, and `None` for a limit on size, take
    the defaults of `amostra.forest`. It takes dense numbers, and uses every core; for text columns or class
    weights, call `amostra.forest`.
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Grows the forest. The rows of each of the `groups` enter a bag together."""
        x, response = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2, **CHECKS)
        fit = self._grow("y ~ .", x, response.astype(np.float64), sample_weight, groups)
        self.oob_mse_ = fit.summary["oob_mse"]
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        return _numbers(self._predicted(X), "prediction")


class RandomForestClassifier(ClassifierMixin, _Forest):
    """A forest for classes. `oob_error_` is its out-of-bag error rate.

    The parameters are those of `RandomForestRegressor`.
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Grows the forest. The rows of each of the `groups` enter a bag together."""
        x, response = validate_data(self, X, y, ensure_min_samples=2, **CHECKS)
        check_classification_targets(response)
        self.classes_, codes = np.unique(response, return_inverse=True)
        self.oob_error_ = self._grow("factor(y) ~ .", x, codes, sample_weight, groups).summary["oob_error"]
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        predicted = self._predicted(X)
        return np.column_stack([_numbers(predicted, f"p_{code}") for code in range(len(self.classes_))])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


def _columns(x: NDArray[Any]) -> dict[str, Any]:
    return {f"x{position}": column for position, column in enumerate(x.T)}


def _numbers(result: Result, column: str) -> NDArray[np.float64]:
    return np.frombuffer(result._native.numbers(column), dtype=np.float64).copy()
