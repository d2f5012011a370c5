import re

import numpy as np
import pandas as pd
import pytest
import sklearn
from bs4 import BeautifulSoup

from glassnet import GlassClassifier, GlassRegressor


def render_document(estimator):
    return BeautifulSoup(estimator._repr_mimebundle_()["text/html"], "html.parser")


def parse_points(line):
    return np.array([pair.split(",") for pair in line["points"].split()], float)


def test_curves_plot_the_members_losses():
    X = np.random.default_rng(0).normal(size=(200, 3))
    model = GlassRegressor(members=2, epochs=12).fit(X, X[:, 0])
    chart = render_document(model).svg
    ticks = chart.find_all("path", stroke="#8884")
    heights = [float(re.split("[ H]", tick["d"])[1]) for tick in ticks]
    axis = np.polyfit(heights, [float(tick.find_next("text").text) for tick in ticks], 1)
    plotted = [np.polyval(axis, parse_points(line)[:, 1]) for line in chart.find_all("polyline")]
    np.testing.assert_allclose(plotted, model.train_loss_ + model.validation_loss_, atol=1e-3)


def test_names_are_escaped():
    markup = '<img src=x onerror="go()">'
    frame = pd.DataFrame({"x": np.arange(40) % 7, markup: 1})
    y = pd.Series(["<b>a</b>", "</div>&amp;"] * 20, name="<script>go()</script>")
    document = render_document(GlassClassifier(members=1, epochs=2, ignore=[markup]).fit(frame, y))
    assert not document.find_all(["img", "b", "script"])
    assert all(name in document.text for name in (markup, y.name, *y[:2]))


@pytest.mark.parametrize("epochs, target_scale", [(1, 1), (3, 0), (150, 1)])
def test_chart_stays_in_bounds_and_small(epochs, target_scale):
    X = np.random.default_rng(0).normal(size=(20, 1))
    document = render_document(
        GlassRegressor(hidden=(2,), members=3, epochs=epochs).fit(X, target_scale * X[:, 0])
    )
    for line in document.find_all("polyline"):
        assert ((parse_points(line) > 0) & (parse_points(line) < (400, 200))).all()
    assert 2000 < len(str(document)) < 20_000


def test_default_repr_is_used_before_fit_and_for_text_display():
    assert render_document(GlassRegressor()).find(class_="sk-top-container")
    model = GlassRegressor(members=1, epochs=1).fit([[1], [2], [4]], [1, 2, 3])
    with sklearn.config_context(display="text"):
        assert model._repr_mimebundle_() == {"text/plain": "GlassRegressor(epochs=1, members=1)"}
