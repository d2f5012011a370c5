"""Members and searches on a local Dask cluster of two workers."""

from contextlib import suppress

import joblib
from distributed import Client, LocalCluster, get_worker
from sklearn.model_selection import GridSearchCV

from glassnet import GlassClassifier
from glassnet.tabular.ensemble import members
from tests.tabular.estimators.helpers import SMALL, get_parameter_bytes, read_penguins


def test_cluster_trains_the_same_model_as_one_machine(monkeypatch):
    X, y = read_penguins()

    def fit_and_search():
        model = GlassClassifier(members=4, epochs=10, class_weight="balanced").fit(X, y)
        grid = {"hidden": [(4,), (16, 16)]}
        search = GridSearchCV(
            GlassClassifier(**SMALL), grid, scoring="neg_log_loss", cv=2, n_jobs=-1
        )
        scores = search.fit(X, y).cv_results_["mean_test_score"].tolist()
        return get_parameter_bytes(model), scores, get_parameter_bytes(search.best_estimator_)

    with joblib.parallel_config(backend="threading"):
        expected = fit_and_search()

    worker_names, create_trainer = [], members.create_trainer

    def record_worker(*arguments):
        with suppress(ValueError):  # a search's own members run in further threads
            worker_names.append(get_worker().name)
        return create_trainer(*arguments)

    monkeypatch.setattr(members, "create_trainer", record_worker)
    # The workers are threads, but over TCP every task and result is still serialized.
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
    )
    with cluster, Client(cluster), joblib.parallel_config(backend="dask"):
        assert fit_and_search() == expected
    assert len(worker_names) >= 4 and len(set(worker_names)) == 2
