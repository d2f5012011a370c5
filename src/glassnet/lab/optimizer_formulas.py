"""The optimizer's arithmetic for one parameter, from its gradient to its step, as formulas."""

from glassnet.lab.messages import OptimizerFormula
from glassnet.lab.step_record import StepRecord
from glassnet.nn import SGD, Adam, Muon


def is_plain_sgd(optimizer: object) -> bool:
    """Return whether each step is exactly −learning rate × gradient."""
    return isinstance(optimizer, SGD) and not (
        optimizer.momentum or optimizer.weight_decay or optimizer.l1
    )


def format_optimizer_steps(step: StepRecord, index: int, layer: int) -> list[OptimizerFormula]:
    """Return the formulas for `net.parameters[index]`, in `layer`. Plain SGD has none."""
    optimizer = step.optimizer
    if isinstance(optimizer, SGD):
        return [] if is_plain_sgd(optimizer) else _format_sgd_steps(step, optimizer, index)
    if isinstance(optimizer, Muon) and step.update.is_orthogonalized[index]:
        return _format_muon_steps(step, optimizer, index, step.net.weights[layer].shape)
    return _format_adam_steps(step, optimizer, index)


def get_learning_rate(step: StepRecord) -> float:
    return step.optimizer.learning_rate * step.update.rate_factor


def _format_sgd_steps(step: StepRecord, optimizer: SGD, index: int) -> list[OptimizerFormula]:
    update = step.update
    terms = [_format_gradient(optimizer.l1)]
    if optimizer.weight_decay:
        terms.append(f"{optimizer.weight_decay:g} × {_format_factor(update.before[index])}")
    name, explanation = "total", "The penalty adds a term to the gradient that points toward 0."
    if optimizer.momentum:
        terms.insert(0, f"{optimizer.momentum:g} × {_format_factor(update.averages_before[index])}")
        name = "velocity"
        explanation = "Momentum keeps most of the last velocity, and adds the gradient."
    return [
        OptimizerFormula(
            explanation, f"{name} = {' + '.join(terms)}", float(update.averages_after[index])
        ),
        _create_step_formula(step, index, "", f"−{get_learning_rate(step):.6g} × {name}"),
    ]


def _format_adam_steps(
    step: StepRecord, optimizer: Adam | Muon, index: int
) -> list[OptimizerFormula]:
    update, (beta1, beta2), count = step.update, optimizer.betas, step.update.count
    gradient, rate = _format_gradient(optimizer.l1), f"{get_learning_rate(step):.6g}"
    mean_before = _format_factor(update.averages_before[index])
    rms_before = _format_factor(update.squares_before[index] ** 0.5)
    mean, rms = float(update.averages_after[index]), float(update.squares_after[index]) ** 0.5
    decay = _format_decay(step, index)
    prefix = "Muon leaves this parameter to Adam, which" if isinstance(optimizer, Muon) else "Adam"
    return [
        OptimizerFormula(
            f"{prefix} keeps a running mean m of the gradients, and their root mean square √v.",
            f"m = {beta1:g} × {mean_before} + {1 - beta1:.6g} × {gradient}",
            mean,
        ),
        OptimizerFormula(
            "", f"√v = √({beta2:g} × {rms_before}² + {1 - beta2:.6g} × {gradient}²)", rms
        ),
        OptimizerFormula(
            "Both began at 0, so it scales them up to correct that bias.",
            f"m̂ = m / (1 − {beta1:g}^{count})",
            mean / (1 - beta1**count),
        ),
        OptimizerFormula(
            "", f"√v̂ = √v / √(1 − {beta2:g}^{count})", rms / (1 - beta2**count) ** 0.5
        ),
        _create_step_formula(
            step,
            index,
            f"It steps by the rate times their ratio{decay and ', and decays toward 0'}.",
            f"−{rate} × m̂ / (√v̂ + {optimizer.eps:g}){decay}",
        ),
    ]


def _format_muon_steps(
    step: StepRecord, optimizer: Muon, index: int, shape: tuple[int, ...]
) -> list[OptimizerFormula]:
    update, beta, rate = step.update, optimizer.momentum, get_learning_rate(step)
    mean, new_term = float(update.averages_after[index]), f"{1 - beta:.6g} × gradient"
    formulas = [
        OptimizerFormula(
            "Muon keeps a running mean m of the gradients.",
            f"m = {beta:g} × {_format_factor(update.averages_before[index])} + {new_term}",
            mean,
        ),
        OptimizerFormula(
            "It looks one step ahead (Nesterov momentum).",
            f"u = {beta:g} × m + {new_term}",
            beta * mean + (1 - beta) * float(update.gradients[index]),
        ),
    ]
    step_size = rate * optimizer.update_scale * max(shape) ** 0.5
    if step_size:  # the kernel doesn't keep its direction, so recover it from the step
        decayed = float(update.before[index]) * (1 - rate * optimizer.weight_decay)
        formulas.append(
            OptimizerFormula(
                f"It orthogonalizes the layer's whole {shape[0]} × {shape[1]} matrix of u, so that "
                "every direction gets a similar step. Thus o depends on the other weights' u too.",
                "o = this weight's entry",
                (decayed - float(update.after[index])) / step_size,
            )
        )
    scale = f"{rate:.6g} × {optimizer.update_scale:g} × √({max(shape)})"
    return [
        *formulas,
        _create_step_formula(step, index, "", f"−{scale} × o{_format_decay(step, index)}"),
    ]


def _format_decay(step: StepRecord, index: int) -> str:
    """Format the term of decoupled weight decay, if there is one."""
    decay, before = step.optimizer.weight_decay, _format_factor(step.update.before[index])
    return f" − {get_learning_rate(step):.6g} × {decay:g} × {before}" if decay else ""


def _create_step_formula(
    step: StepRecord, index: int, explanation: str, expression: str
) -> OptimizerFormula:
    change = float(step.update.after[index] - step.update.before[index])
    return OptimizerFormula(explanation, f"step = {expression}", change)


def _format_gradient(l1: float) -> str:
    return f"(gradient + {l1:g} × sign)" if l1 else "gradient"


def _format_factor(value: float) -> str:
    text = f"{value:.2e}".replace("e-0", "e-") if 0 < abs(value) < 1e-4 else f"{value:z.6f}"
    return f"({text})" if text.startswith("-") else text
