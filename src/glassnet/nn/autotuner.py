"""How many updates go into each call of the kernel, and whether threads help.

Whether they help depends on how far apart the cores are and on what else they are doing, and both
can change during a run. As threads change no result, the run simply times both ways.
"""

CALL_SECONDS = 0.03  # Ctrl-C is handled between calls
PROBE_SECONDS = 0.002  # long enough to repay starting a thread
MIN_PROBE_STEPS = 16  # the first few after a change pay for moving data between the cores
ALWAYS_PARALLEL_SECONDS = 0.0002  # for one update
MAX_PROBE_INTERVAL = 16  # calls


class ThreadAutotuner:
    def __init__(self, step_cost: int, thread_count: int) -> None:
        estimate = 5e-7 + step_cost * 3e-11
        self._step_seconds = {thread_count: estimate, 1: estimate}
        self.max_thread_count = self._best_thread_count = thread_count
        self._call_seconds = CALL_SECONDS if step_cost > 1_000_000 else PROBE_SECONDS
        self._probe_interval = self._calls_until_probe = 1

    def plan_next_call(self, remaining_steps: int) -> tuple[int, int]:
        """Return how many updates the next call makes, and on how many threads."""
        thread_count, seconds = self._best_thread_count, self._call_seconds
        step_seconds = self._step_seconds[thread_count]
        may_probe = thread_count == 1 or step_seconds < ALWAYS_PARALLEL_SECONDS
        if remaining_steps * step_seconds < PROBE_SECONDS / 4:
            thread_count = 1
        elif self._calls_until_probe <= 0 and may_probe:
            thread_count = self.max_thread_count if thread_count == 1 else 1
            seconds = min(max(PROBE_SECONDS, MIN_PROBE_STEPS * step_seconds), CALL_SECONDS)
        step_count = int(seconds / self._step_seconds[thread_count])
        return max(1, min(remaining_steps, step_count)), thread_count

    def record_call(self, step_count: int, thread_count: int, seconds: float) -> None:
        if seconds < PROBE_SECONDS / 10:
            return  # mostly the overhead of the call itself
        self._step_seconds[thread_count] = seconds / step_count
        self._call_seconds = CALL_SECONDS
        self._calls_until_probe -= 1
        if thread_count != self._best_thread_count:
            if self._step_seconds[thread_count] < self._step_seconds[self._best_thread_count]:
                self._best_thread_count, self._probe_interval = thread_count, 1
            else:
                self._probe_interval = min(4 * self._probe_interval, MAX_PROBE_INTERVAL)
            self._calls_until_probe = self._probe_interval
