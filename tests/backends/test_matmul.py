"""The tiled product beside NumPy's and the plain one, on shapes that leave tiles partly filled."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glassnet.backends.target import has_bfloat16
from tests.nn.problems import make_lookup_problem, make_problem

widths = st.sampled_from([1, 2, 3, 7, 8, 15, 16, 17, 33, 47, 63, 64, 65, 67, 127, 128, 129, 261])
seeded = settings(derandomize=True, deadline=None, max_examples=150)


@seeded
@given(st.lists(widths, min_size=3, max_size=3), widths | st.integers(1, 21), st.booleans())
def test_all_three_products_match_numpy(sizes, rows, is_float32):
    dtype, tolerance = ("float32", 1e-4) if is_float32 else ("float64", 1e-12)
    net, x, y = make_problem(
        sizes, "squared-error", rows, dtype, activation="linear", engine="compiled"
    )
    trace = net.trace(x, y)
    close = {"rtol": tolerance, "atol": tolerance}
    np.testing.assert_allclose(trace.scores[0], x @ net.weights[0].T + net.biases[0], **close)
    np.testing.assert_allclose(trace.deltas[0], trace.deltas[1] @ net.weights[1], **close)
    np.testing.assert_allclose(trace.weight_gradients[0], trace.deltas[0].T @ x, **close)
    np.testing.assert_allclose(trace.bias_gradients[0], trace.deltas[0].sum(0), **close)


@settings(seeded, max_examples=25)
@given(
    st.lists(st.integers(1, 19), min_size=2, max_size=4),
    st.integers(1, 13),
    st.sampled_from(["relu", "tanh", "sigmoid"]),
    st.sampled_from([("float32", 1e-5), ("float64", 1e-13)]),
)
def test_plain_and_compiled_agree(sizes, rows, activation, precision):
    dtype, tolerance = precision
    traces = []
    for engine in "plain", "compiled":
        net, x, y = make_problem(
            sizes, row_count=rows, dtype=dtype, activation=activation, engine=engine
        )
        traces.append(net.trace(x, y))
    for field in "gradients", "row_losses":
        plain, compiled = (getattr(trace, field) for trace in traces)
        np.testing.assert_allclose(compiled, plain, rtol=tolerance, atol=tolerance)


@settings(seeded, max_examples=40)
@given(st.lists(widths, min_size=2, max_size=4), st.sampled_from(["relu", "tanh", "sigmoid"]))
def test_predict_is_batch_invariant(sizes, activation):
    net, x, _ = make_problem(
        sizes, row_count=251, dtype="float32", activation=activation, engine="compiled"
    )
    expected = net.predict(x)
    for rows in slice(0, 1), slice(250, 251), slice(7, 140):
        np.testing.assert_array_equal(net.predict(x[rows]), expected[rows])


@settings(seeded, max_examples=30)
@given(widths, st.sampled_from([("float32", 1e-4), ("float64", 1e-12)]))
def test_sparse_products_match_numpy(width, precision):
    dtype, tolerance = precision
    net, x, y, inputs = make_lookup_problem([width, 2], dtype=dtype, engine="compiled")
    trace, close = net.trace(x, y), {"rtol": tolerance, "atol": tolerance}
    np.testing.assert_allclose(trace.scores[0], inputs @ net.weights[0].T + net.biases[0], **close)
    np.testing.assert_allclose(trace.weight_gradients[0], trace.deltas[0].T @ inputs, **close)


@pytest.mark.skipif(not has_bfloat16(), reason="the processor has no bfloat16 products")
@seeded
@given(st.lists(widths, min_size=3, max_size=3), widths | st.just(1001))
def test_bfloat16_rounds_the_factors_and_nothing_else(sizes, rows):
    from ml_dtypes import bfloat16

    def multiply_rounded(*factors):
        a, b = (factor.astype(bfloat16).astype(np.float64) for factor in factors)
        return a @ b

    options = {"activation": "linear", "engine": "compiled", "bfloat16": True}
    net, x, y = make_problem(sizes, "squared-error", rows, "float32", **options)
    trace, close = net.trace(x, y), {"rtol": 1e-5, "atol": 1e-5}
    x, deltas = trace.inputs, trace.deltas
    np.testing.assert_allclose(
        trace.scores[0], multiply_rounded(x, net.weights[0].T) + net.biases[0], **close
    )
    np.testing.assert_allclose(deltas[0], multiply_rounded(deltas[1], net.weights[1]), **close)
    np.testing.assert_allclose(trace.weight_gradients[0], multiply_rounded(deltas[0].T, x), **close)
