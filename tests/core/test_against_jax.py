import numpy as np
import pytest

from glassnet import SGD, Adam, Muon, Trainer
from tests.core.jax_reference import JaxReference
from tests.nn.problems import make_lookup_problem, make_problem

pytestmark = pytest.mark.xdist_group("jax")  # one worker imports JAX and keeps its compiled steps

ACTIVATIONS = ["linear", "relu", "tanh", "sigmoid"]
HEADS = [("cross-entropy", None), ("binary-cross-entropy", None)]
HEADS += [("squared-error", output) for output in ACTIVATIONS]
OPTIMIZERS = [
    SGD(0.02),
    SGD(0.01, momentum=0.9, weight_decay=0.01, l1=0.001),
    Adam(0.01),
    Adam(0.01, betas=(0.8, 0.95), eps=1e-6, weight_decay=0.1, l1=0.001),
    Muon(0.01),
    Muon(0.02, momentum=0.8, weight_decay=0.1, iterations=3, update_scale=0.4),
]
SIZES = [7, 19, 1, 7, 9, 3]  # with a tall, a wide and a nearly square hidden matrix
ENGINES = ["plain", "compiled"]


def assert_training_matches_jax(net, x, y, optimizer, inputs=None, batch_size=10, step_count=12):
    """`inputs` are what JAX gets in place of X."""
    inputs = x if inputs is None else inputs
    reference = JaxReference(net, optimizer)
    trainer = Trainer(net, x, y, batch_size=batch_size, optimizer=optimizer)
    for _ in range(step_count):
        rows = trainer.next_rows()
        masks = trainer.trace().dropout_masks if net.dropout else ()
        expected_loss = reference.train_step(inputs[rows], y[rows], masks)
        assert trainer.advance()[0] == pytest.approx(expected_loss, abs=1e-9)
    reference.assert_same_parameters(1e-9)
    _, outputs, _ = reference.differentiate_loss(inputs[rows], y[rows])
    np.testing.assert_allclose(net.predict(x)[rows], outputs, rtol=0, atol=1e-9)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("loss", "output"), HEADS)
def test_every_activation_under_each_loss(loss, output, engine):
    options = {"activation": ["relu", "linear", "tanh", "sigmoid"], "output": output}
    assert_training_matches_jax(
        *make_problem(SIZES, loss, 20, engine=engine, **options), Adam(0.01)
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("optimizer", OPTIMIZERS, ids=repr)
def test_each_optimizer_with_a_short_last_batch(optimizer, engine):
    assert_training_matches_jax(*make_problem(SIZES, activation="tanh", engine=engine), optimizer)


@pytest.mark.parametrize("engine", ENGINES)
def test_dropout(engine):
    options = {"activation": ["relu", "linear", "tanh", "sigmoid"], "dropout": 0.3}
    assert_training_matches_jax(
        *make_problem(SIZES, row_count=20, engine=engine, **options), Adam(0.01)
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("input_scales", [False, True])
def test_lookup_equals_a_dense_layer_on_the_full_inputs(input_scales, engine):
    later_sizes = [67, 3] if input_scales else [5, 3]
    net, x, y, inputs = make_lookup_problem(
        later_sizes, 20, input_scales=input_scales, engine=engine
    )
    scaled_inputs = inputs * net.scales if input_scales else inputs
    np.testing.assert_allclose(net.trace(x).inputs, scaled_inputs, atol=1e-14)
    assert_training_matches_jax(net, x, y, OPTIMIZERS[3], inputs)


@pytest.mark.parametrize("engine", ENGINES)
def test_input_scales_without_an_encoding(engine):
    problem = make_problem([5, 9, 3], row_count=20, input_scales=True, engine=engine)
    assert_training_matches_jax(*problem, OPTIMIZERS[3])


@pytest.mark.parametrize("batch_size", [100, 600], ids=["parameter-parallel", "data-parallel"])
def test_a_layer_that_is_updated_in_blocks(batch_size):
    problem = make_problem([301, 411, 33, 7], row_count=600)
    assert_training_matches_jax(*problem, Adam(0.01), batch_size=batch_size, step_count=3)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("loss", ["cross-entropy", "binary-cross-entropy"])
def test_huge_logits_give_finite_and_correct_losses(loss, dtype, engine):
    net, x, y = make_problem([2, 3], loss, dtype=dtype, engine=engine)
    trace, (expected, *_) = net.trace(x * 1e4, y), JaxReference(net).differentiate_loss(x * 1e4, y)
    assert trace.loss == pytest.approx(expected, rel=1e-5)
    assert np.isfinite(trace.gradients).all()


@pytest.mark.parametrize(("loss", "output"), HEADS[:3])
def test_float32_gradients_with_row_weights(loss, output):
    options = {"activation": ["tanh", "relu", "sigmoid"], "output": output}
    net, x, y = make_problem([131, 67, 300, 20, 5], loss, 141, "float32", **options)
    row_weights = np.linspace(0, 3, len(x))
    trace = Trainer(net, x, y, batch_size=len(x), row_weights=row_weights).trace()
    *_, gradients = JaxReference(net).differentiate_loss(x, y, row_weights)
    for actual, expected in zip(trace.weight_gradients, gradients["weights"], strict=True):
        np.testing.assert_allclose(actual.T, expected, rtol=0, atol=5e-6)
