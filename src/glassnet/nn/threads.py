"""Threads that live for one job, so that there is no pool for a fork to break."""

import os
import sys
import threading
from collections.abc import Callable
from functools import cache


def get_cpu_count() -> int:
    """Return how many threads a job uses by default.

    That is `n_jobs` within `joblib.parallel_config`. Otherwise it is the cores that affinity and
    cgroup quotas allow, and at most OMP_NUM_THREADS, by which joblib limits its worker processes.
    """
    if sys.platform == "emscripten":  # no threads, and no joblib
        return 1
    from joblib.parallel import effective_n_jobs, get_active_backend

    _, job_count = get_active_backend()
    if job_count is not None:
        return int(effective_n_jobs(job_count))
    limit = os.environ.get("OMP_NUM_THREADS", "")
    core_count = _count_allowed_cores(os.getpid())
    return min(core_count, int(limit) or 1) if limit.isdecimal() else core_count


@cache
def _count_allowed_cores(process_id: int) -> int:
    """Cached for each process, because it reads several files."""
    from joblib import cpu_count

    return int(cpu_count())


def run_in_threads(task: Callable[[int], object], thread_count: int) -> None:
    """Call task(0), task(1), … in parallel, the first on this thread."""
    others = [threading.Thread(target=task, args=(index,)) for index in range(1, thread_count)]
    for thread in others:
        thread.start()
    try:
        task(0)
    finally:
        for thread in others:
            thread.join()


def parallel_for_chunks(
    task: Callable[[slice], object], length: int, chunk_size: int, thread_count: int
) -> None:
    """Call `task` on every chunk of range(length). An exception or Ctrl-C stops all the threads."""
    pending = [slice(start, start + chunk_size) for start in reversed(range(0, length, chunk_size))]
    errors: list[BaseException] = []

    def run_pending_chunks(_: int) -> None:
        try:
            while not errors:
                try:
                    chunk = pending.pop()
                except IndexError:
                    return
                task(chunk)
        except BaseException as error:
            errors.append(error)

    run_in_threads(run_pending_chunks, min(thread_count, len(pending)))
    if errors:
        raise errors[0]
