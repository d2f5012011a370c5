import multiprocessing
import sys

import joblib
import pytest

from glassnet import Adam, Muon, train
from glassnet.nn import threads
from glassnet.nn.autotuner import ThreadAutotuner
from tests.nn.problems import make_lookup_problem, make_problem


def train_network(sizes, batch_size, thread_count, optimizer_type=Adam, **options):
    if sizes[0] is None:
        net, x, y, _ = make_lookup_problem(sizes[1:], 131, dtype="float32", **options)
    else:
        net, x, y = make_problem(sizes, row_count=131, dtype="float32", **options)
    history = train(net, x, y, 2, batch_size, optimizer_type(), threads=thread_count)
    return net.parameters.tobytes(), history


@pytest.mark.parametrize(
    ("sizes", "batch_size", "options"),
    [
        # Shards that end within a row of weights, and within the biases.
        ([67, 129, 5], 13, {}),
        ([301, 411, 33, 7], 7, {}),
        ([301, 411, 33, 7], 130, {"activation": "tanh"}),
        ([3, 4001, 2], 2, {}),
        ([67, 129, 65, 5], 100, {"optimizer_type": Muon, "dropout": 0.1}),
        ([9, 81, 33, 5], 130, {}),  # data-parallel, with a last batch that leaves a shard no row
        ([None, 129, 65, 5], 100, {"input_scales": True}),
    ],
)
def test_threads_change_no_bit(sizes, batch_size, options, monkeypatch):
    expected, used_counts = train_network(sizes, batch_size, 1, **options), []

    def plan_all_threads(autotuner, remaining_steps):
        used_counts.append(autotuner.max_thread_count)
        return remaining_steps, autotuner.max_thread_count

    monkeypatch.setattr(ThreadAutotuner, "plan_next_call", plan_all_threads)
    for thread_count in 2, 3, 8:
        assert train_network(sizes, batch_size, thread_count, **options) == expected
    assert min(used_counts) > 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_training_after_a_fork():
    arguments = [301, 411, 7], 130, 2
    expected = train_network(*arguments)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(train_network, arguments).get(120) == expected


@pytest.mark.parametrize("costs", [{1: 1e-5, 2: 3e-5}, {1: 1e-5, 2: 6e-6}])
def test_the_autotuner_finds_the_faster_thread_count_and_follows_a_change(costs):
    autotuner = ThreadAutotuner(200_000, thread_count=2)
    for seconds in costs, {1: costs[2], 2: costs[1]}:
        step_counts = {1: 0, 2: 0}
        for _ in range(300):
            step_count, thread_count = autotuner.plan_next_call(10**9)
            autotuner.record_call(step_count, thread_count, step_count * seconds[thread_count])
            step_counts[thread_count] += step_count
        assert step_counts[min(seconds, key=seconds.get)] > 0.95 * sum(step_counts.values())


def test_the_default_thread_count_follows_joblib(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert threads.get_cpu_count() == joblib.cpu_count()  # which reads cgroup quotas
    for job_count in 1, 5:
        with joblib.parallel_config(n_jobs=job_count):
            assert threads.get_cpu_count() == job_count
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads.get_cpu_count() == 1
