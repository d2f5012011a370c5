"""Checking one stage, given any function that runs the program on a request."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from glassnet.course.checker.cases import Case, get_cases
from glassnet.course.checker.diagnosis import Diagnosis, diagnose_stage
from glassnet.course.checker.explanation import (
    describe_diagnosis,
    describe_epoch_stage,
    describe_problem,
    list_certain_mistakes,
)
from glassnet.course.checker.localization import (
    describe_difference,
    localize_mistake,
    select_clearest,
)
from glassnet.course.checker.mistakes import FORMAT_MISTAKES
from glassnet.course.checker.results import Example, ProcessResult, StageResult
from glassnet.course.checker.verdict import (
    Verdict,
    compute_expected,
    is_deliberate_rejection,
    judge_invalid_case,
    judge_valid_case,
)
from glassnet.course.checker.worked_solution import format_worked_solution
from glassnet.course.protocol import OPS, format_json

Runner = Callable[[str], ProcessResult]

MAX_EXAMPLE_LENGTH = 2000  # characters of each stream


class Finding(NamedTuple):
    """What is wrong in a stage, apart from the format mistakes that single answers show."""

    mistakes: list[str]
    rounding_mistake: str
    summary: str
    explanation: list[str]
    example: Verdict


def get_requests(stage: int) -> list[str]:
    """Return the standard input of every run that `check_stage` may ask for, in order."""
    cases = get_cases(stage) + (get_valid_cases(5) if stage == 6 else [])
    return [case.text + "\n" for case in cases]


def check_results(stage: int, results: Sequence[ProcessResult]) -> StageResult:
    """Check a stage from the results of `get_requests(stage)`, which may end at a killed run."""
    by_request = dict(zip(get_requests(stage), results, strict=False))
    not_run = ProcessResult("", "", 1, "was not run")
    return check_stage(stage, lambda request: by_request.get(request, not_run))


def check_stage(stage: int, run: Runner) -> StageResult:
    """Call `run` on one request at a time: a command may build or write files as it starts."""
    cases = get_cases(stage)
    valid = run_valid_cases(stage, run)
    verdicts = valid.copy()
    for case in cases[len(valid) :]:
        if verdicts[-1].result.kill_reason:
            break
        verdicts.append(judge_invalid_case(case, run(case.text + "\n"), cases[0]))
    failures = [verdict for verdict in verdicts if verdict.has_failed]
    result = StageResult(stage, OPS[stage - 1], "failed", len(cases), len(failures))
    if not failures:
        return replace(result, status="passed")
    if startup_failure := check_startup(result, valid):
        return startup_failure

    finding = explain_failures(stage, run, valid, failures)
    format_ids = {finding.rounding_mistake}.union(*(it.format_mistakes for it in failures))
    format_mistakes = [mistake for mistake in FORMAT_MISTAKES if mistake in format_ids]
    explanation = finding.explanation + [FORMAT_MISTAKES[mistake] for mistake in format_mistakes]
    if len(verdicts) < len(cases):
        explanation.append("The rest of this stage's cases were not run.")
    example = finding.example
    shows_arithmetic = example.case.is_valid and (example.differences or not example.numbers)
    return replace(
        result,
        mistakes=finding.mistakes,
        format_mistakes=format_mistakes,
        summary="; ".join(filter(None, [finding.summary, ", ".join(format_mistakes)])),
        explanation=explanation,
        example=create_example(example, with_solution=bool(shows_arithmetic)),
    )


def get_valid_cases(stage: int) -> list[Case]:
    return [case for case in get_cases(stage) if case.is_valid]


def run_valid_cases(stage: int, run: Runner) -> list[Verdict]:
    results = {}
    for case in get_valid_cases(stage):
        results[case] = run(case.text + "\n")
        if results[case].kill_reason:
            break
    # Without this evidence, a list that is too long could be read as having decimal commas.
    allow_decimal_comma = stage != 6 and not any(
        re.search(r"[:,\[]\s?-?\d+\.\d+[,\]}]", result.stdout) for result in results.values()
    )
    return [judge_valid_case(case, it, allow_decimal_comma) for case, it in results.items()]


def check_startup(result: StageResult, valid: list[Verdict]) -> StageResult | None:
    """Return the result of a program that exits with an error on every valid request."""
    if any(it.numbers or it.result.kill_reason or not it.result.exit_code for it in valid):
        return None
    example = create_example(valid[0], with_solution=False)
    if all(is_deliberate_rejection(verdict.result) for verdict in valid):
        explanation = ["Your program rejected every valid request."]
        return replace(result, status="not-started", explanation=explanation, example=example)
    if len({verdict.problem for verdict in valid}) > 1:
        return None
    explanation = [f"Your program {valid[0].problem} on every request, without an answer."]
    if stderr := valid[0].result.stderr.strip():
        explanation.append(f"It reported: {find_error_line(stderr)}")
    return replace(result, summary=valid[0].problem, explanation=explanation, example=example)


def find_error_line(stderr: str) -> str:
    """Return the line of a stack trace or a compiler's output that states the error."""
    lines = [line for line in stderr[-MAX_EXAMPLE_LENGTH * 8 :].splitlines() if line.strip()]
    errors = (line for line in lines if re.match(r"\S.*(?:rror|Exception)|Exception", line))
    return next(errors, lines[-1])[:300]


def explain_failures(
    stage: int, run: Runner, valid: list[Verdict], failures: list[Verdict]
) -> Finding:
    problems = [verdict for verdict in failures if verdict.problem]
    wrong = [verdict for verdict in valid if verdict.numbers is None or verdict.differences]
    if not wrong:
        example = select_clearest(problems or failures)
        sentence = describe_problem(example, problems) if problems else "Your numbers are correct."
        return Finding([], "", example.problem, [sentence], example)

    diagnosis, epoch_sentences = Diagnosis([], []), []
    if not valid[-1].result.kill_reason:
        epoch_diagnosis, epochs = None, run_valid_cases(5, run) if stage == 6 else []
        if any(verdict.numbers for verdict in epochs):
            epoch_diagnosis = diagnose_stage(5, epochs)
            epoch_sentences.append(describe_epoch_stage(epochs, epoch_diagnosis))
        diagnosis = diagnose_stage(stage, valid, epoch_diagnosis)
    unexplained = [it for it in wrong if not diagnosis.fits or it in diagnosis.unexplained]
    explained = [verdict for verdict in wrong if verdict not in unexplained]
    mistakes = list_certain_mistakes(diagnosis) if explained else []
    rounding_mistakes = {fit.rounding_mistake for fit in diagnosis.fits}
    rounding_mistake = rounding_mistakes.pop() if len(rounding_mistakes) == 1 else ""

    if explained:
        example = select_clearest(explained)
        sentences = list(describe_diagnosis(diagnosis))
        summary = ", ".join(mistakes) or "several mistakes fit" * bool(sentences)
        if mistakes:
            subject = "Together they reproduce" if mistakes[1:] else "That reproduces"
            exception = ", except where |z| is large" if unexplained else ""
            sentences.append(f"{subject} every answer that you printed{exception}.")
        if example.differences:
            sentences.append(describe_difference(example, example.differences))
    elif any(verdict.differences for verdict in wrong):
        sentences, example = localize_mistake(valid)
        summary = "no known mistake fits"
        sentences.insert(0, "No known mistake, or set of them, reproduces all your answers.")
    else:
        example, sentences = select_clearest(wrong), []
        summary = example.problem
    if problems := [it for it in problems if it not in explained or it is example]:
        problem = example if example in problems else select_clearest(problems)
        sentences.append(describe_problem(problem, problems))
    if any(not verdict.case.is_extreme for verdict in wrong):
        sentences += epoch_sentences
    return Finding(mistakes, rounding_mistake, summary, sentences, example)


def create_example(verdict: Verdict, with_solution: bool) -> Example:
    case, result = verdict.case, verdict.result
    return Example(
        case.description,
        case.text,
        format_json(compute_expected(case)) + "\n" if case.is_valid else "",
        result.stdout[-MAX_EXAMPLE_LENGTH:],
        result.stderr[-MAX_EXAMPLE_LENGTH:],
        list(format_worked_solution(verdict)) if with_solution else [],
    )
