"""Answers the course page, which runs the learner's program itself and sends the results here."""

import json
from dataclasses import asdict

import numpy as np

from glassnet.course.checker import ProcessResult, check_results, get_requests
from glassnet_site import boundary
from glassnet_site.boundary import Json


class BoundaryRun:
    """Advances `boundary.compute_program_boundary` with each list of the program's results."""

    def __init__(self, stage: int, dataset: str) -> None:
        self._expected = boundary.compute_expected_boundary(stage, dataset)
        self._procedure = boundary.compute_program_boundary(stage, dataset)

    def start(self) -> Json:
        return _encode_requests(next(self._procedure))

    def resume(self, results: list[ProcessResult]) -> Json:
        """Return `inputs` for the program's next runs, or `probabilities`, or a `failure`."""
        for result in results:
            if result.kill_reason:
                return {"failure": f"Your program {result.kill_reason}."}
            if result.exit_code:
                last_line = result.stderr.strip().rpartition("\n")[2][:200]
                return {"failure": f"Your program exited with code {result.exit_code}. {last_line}"}
        try:
            responses = [boundary.parse_response(result.stdout) for result in results]
            return _encode_requests(self._procedure.send(responses))
        except StopIteration as stop:
            return {
                "probabilities": _encode_probabilities(stop.value),
                "agreement": boundary.compute_agreement(stop.value, self._expected),
            }
        except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
            cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
            return {"failure": f"Your program's answer cannot be drawn: {cause}."}


_boundary_run: BoundaryRun


def dispatch(text: str) -> str:
    """Answer one JSON message. `website/src/course/types.d.ts` has the responses' types."""
    global _boundary_run
    message = json.loads(text)
    results = [ProcessResult(**result) for result in message.get("results", [])]
    match message:
        case {"type": "get-inputs", "stage": stage}:
            response = {"inputs": get_requests(stage)}
        case {"type": "check", "stage": stage}:
            response = asdict(check_results(stage, results))
        case {"type": "get-expected-boundary", "stage": stage, "dataset": dataset}:
            points, labels = boundary.load_rows(dataset)
            expected = boundary.compute_expected_boundary(stage, dataset)
            response = {
                "points": (points / boundary.EXTENT).tolist(),
                "labels": labels.tolist(),
                "probabilities": _encode_probabilities(expected),
            }
        case {"type": "start-boundary", "stage": stage, "dataset": dataset}:
            _boundary_run = BoundaryRun(stage, dataset)
            response = _boundary_run.start()
        case {"type": "resume-boundary"}:
            response = _boundary_run.resume(results)
        case _:
            raise ValueError(f"unknown message type {message.get('type')!r}")
    return json.dumps(response)


def _encode_requests(requests: list[Json]) -> Json:
    return {"inputs": [json.dumps(request, separators=(",", ":")) + "\n" for request in requests]}


def _encode_probabilities(probabilities: boundary.Array) -> Json:
    return np.nan_to_num(probabilities, nan=0.5).clip(0, 1).round(3).tolist()
