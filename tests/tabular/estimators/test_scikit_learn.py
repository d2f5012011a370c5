"""The estimators in scikit-learn's checks, pipelines and searches."""

import inspect
import pickle

import numpy as np
import pytest
import scipy.sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from glassnet import GlassClassifier, GlassRegressor, InputError, load
from tests.tabular.estimators.helpers import (
    SMALL,
    make_linear_problem,
    read_penguins,
)

WEIGHT_EQUIVALENCE_REASON = (
    "It expects a weight of k to give the same predictions, to 1e-7, as k copies of a row. Copies "
    "change the mini-batches and the folds, so no stochastic-gradient learner does that."
)
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": WEIGHT_EQUIVALENCE_REASON,
    "check_sample_weight_equivalence_on_sparse_data": WEIGHT_EQUIVALENCE_REASON,
}


@pytest.mark.filterwarnings("ignore::glassnet.errors.InputWarning")
@parametrize_with_checks(
    [
        GlassClassifier(members=2, epochs=12, hidden=(16,)),
        GlassRegressor(members=2, epochs=12, hidden=(16,)),
    ],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator_class", [GlassClassifier, GlassRegressor])
def test_docstring_describes_every_parameter(estimator_class):
    section = estimator_class.__doc__.split("Parameters\n")[1].split("Attributes\n")[0]
    entries = [line.split(" : ")[0] for line in section.splitlines() if " : " in line]
    assert ", ".join(entries).split(", ") == list(inspect.signature(estimator_class).parameters)


def test_search_over_a_pipeline_with_feature_selection():
    assert cross_val_score(GlassClassifier(**SMALL), *read_penguins(), cv=3).mean() > 0.9
    pipeline = Pipeline(
        [
            ("select", SelectFromModel(GlassRegressor(**SMALL), threshold=0.2)),
            ("scale", StandardScaler()),
            ("model", GlassRegressor(**SMALL)),
        ]
    )
    grid = {"model__learning_rate": np.array([1e-6, 1e-2])}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(*make_linear_problem())
    assert search.best_params_ == {"model__learning_rate": 1e-2}
    assert search.best_estimator_["select"].get_support().tolist() == [True, True, False, False]


def make_documents(count, seed):
    """Ten filler words of 600, and one of 20 words that give the class."""
    random = np.random.default_rng(seed)
    topics = random.integers(0, 20, count)
    fillers = (" ".join(f"word{i}" for i in random.integers(0, 600, 10)) for _ in topics)
    return [f"{text} topic{topic}" for text, topic in zip(fillers, topics, strict=True)], topics % 2


def test_tfidf_pipeline(tmp_path):
    pipeline = make_pipeline(TfidfVectorizer(), GlassClassifier(members=2)).fit(
        *make_documents(600, 0)
    )
    documents, y = make_documents(200, 1)
    assert pipeline.score(documents, y) > 0.95

    model, X = pipeline[-1], pipeline[0].transform(documents)
    expected = model.predict_proba(X)
    assert model.n_features_in_ == X.shape[1] == 620
    model.save(tmp_path / "model")
    for other_format in X.tocsc(), scipy.sparse.coo_array(X), X.toarray():
        np.testing.assert_array_equal(
            load(tmp_path / "model").predict_proba(other_format), expected
        )
    with pytest.raises(InputError, match="X has 619 features"):
        model.predict(X[:, 1:])

    explanation = model.explain(X[:20])
    total = explanation.base_values + explanation.values.sum(axis=1)
    np.testing.assert_allclose(total, expected[:20], atol=1e-4)
    words = pipeline[0].get_feature_names_out()[abs(explanation.values[:, :, 1]).argmax(axis=1)]
    assert np.mean([word.startswith("topic") for word in words]) >= 0.9


def test_pickle_holds_no_training_rows():
    X, y = make_linear_problem(3000)
    model = GlassRegressor(members=1, epochs=1).fit(X, y)
    pickled = pickle.dumps(model)
    assert not any(value.tobytes() in pickled for value in [*y[:100], *X[:100, 0]])
    with pytest.raises(AttributeError, match=r"call importances\(X, y\)"):
        pickle.loads(pickled).feature_importances_  # noqa: B018
    assert model.feature_importances_.argmax() == 0
    np.testing.assert_array_equal(pickle.loads(pickled).predict(X), model.predict(X))


def test_unfitted_estimator_raises():
    with pytest.raises(NotFittedError):
        GlassClassifier().save("never written")
    with pytest.raises(NotFittedError):
        GlassRegressor().explain([[1]])
