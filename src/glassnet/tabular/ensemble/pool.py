"""Run members' tasks in parallel, on threads or on whichever joblib backend is configured."""

from collections.abc import Callable, Container, Iterable, Mapping
from itertools import pairwise
from typing import Self

from glassnet.nn.validation import check_thread_count
from glassnet.tabular.ensemble.members import MemberRun, MemberTask, ValidationSet, train_member
from glassnet.tabular.ensemble.progress import ProgressMonitor
from glassnet.tabular.ensemble.training_data import TrainingData

MAX_CHECKPOINT_BYTES = 1 << 28  # beyond this, a member is trained again to reach its best epoch

type Job = tuple[MemberTask, ValidationSet | None, Container[int]]


def get_job_count(threads: int | None) -> int:
    """Return `n_jobs` for joblib: by default that of `parallel_config`, or every CPU or worker."""
    # Imported late: `glassnet predict` imports this module, and starts a tenth faster without it.
    from joblib.parallel import get_active_backend

    backend, job_count = get_active_backend()
    is_cluster = backend.default_n_jobs == -1
    return -1 if is_cluster and not (threads or job_count) else check_thread_count(threads)


class MemberPool:
    """Trains members and keeps their runs. Leaving its context stops any that are running."""

    def __init__(
        self, data: TrainingData, threads: int | None, progress: Callable[[float], object] | None
    ) -> None:
        self._data = data
        self._job_count = get_job_count(threads)
        self._monitor = ProgressMonitor(progress)
        self._runs: dict[tuple[int, int | None], MemberRun] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._monitor.cancel()

    def get_run(self, task: MemberTask) -> MemberRun:
        return self._runs[task.member, task.fold]

    def train_and_validate(
        self,
        tasks: list[MemberTask],
        validation_sets: Mapping[int | None, ValidationSet],
        end_fraction: float,
    ) -> list[MemberRun]:
        """Train each task and validate every epoch. The progress rises to `end_fraction`."""
        keeps_all = sum(map(self._estimate_checkpoint_bytes, tasks)) <= MAX_CHECKPOINT_BYTES
        jobs: list[Job] = []
        for task in tasks:
            epochs = range(1, task.config.epochs + 1)
            jobs.append((task, validation_sets[task.fold], epochs if keeps_all else epochs[-1:]))
        self._run_jobs(jobs, end_fraction)
        return [self.get_run(task) for task in tasks]

    def ensure_checkpoints(self, required: Iterable[tuple[MemberTask, int]]) -> None:
        """Train the tasks whose runs lack the parameters after the required epoch."""
        missing: dict[tuple[int, int | None], tuple[MemberTask, set[int]]] = {}
        for task, epoch in required:
            key = (task.member, task.fold)
            if key not in self._runs or epoch not in self._runs[key].checkpoints:
                missing.setdefault(key, (task, set()))[1].add(epoch)
        if missing:
            self._run_jobs([(task, None, epochs) for task, epochs in missing.values()], 1)

    def _run_jobs(self, jobs: list[Job], end_fraction: float) -> None:
        from joblib import Parallel, delayed

        jobs.sort(key=lambda job: -job[0].config.epochs)  # longest first, to balance the threads
        self._monitor.start_stage(sum(task.config.epochs for task, _, _ in jobs), end_fraction)
        parallel = Parallel(n_jobs=self._job_count, prefer="threads", batch_size=1)
        runs = parallel(delayed(train_member)(self._data, *job, self._monitor) for job in jobs)
        for (task, _, _), run in zip(jobs, runs, strict=True):
            self._runs.setdefault((task.member, task.fold), run).checkpoints.update(run.checkpoints)

    def _estimate_checkpoint_bytes(self, task: MemberTask) -> int:
        input_count = self._data.folds[task.fold].encoder.input_count
        sizes = [input_count, *task.config.hidden, self._data.targets.class_count or 1]
        return 4 * task.config.epochs * sum(inputs * units for inputs, units in pairwise(sizes))
