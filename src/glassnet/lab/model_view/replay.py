"""A member's training run as a session. It is verified to its end before any of it is shown."""

import math
from threading import Lock
from time import monotonic
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassnet.errors import InputError
from glassnet.lab.errors import format_problem
from glassnet.lab.messages import Focus, LayerValues, Losses, extend_message
from glassnet.lab.model_view.context import ModelContext
from glassnet.lab.model_view.explanation import MAX_SUM_TERMS
from glassnet.lab.model_view.heatmap import create_heatmap
from glassnet.lab.model_view.messages import MatrixHeatmap, ReplayMetadata, ReplayState
from glassnet.lab.model_view.performance import pack_row_predictions
from glassnet.lab.model_view.unit_names import get_unit_names
from glassnet.lab.run import PHASES, Run
from glassnet.lab.session import Session
from glassnet.lab.url_state import UrlState
from glassnet.nn import Network, Snapshot
from glassnet.nn.validation import Array
from glassnet.tabular.ensemble.replay import Replay

MAX_CHECKPOINT_BYTES = 64 * 2**20  # for one member
MAX_CHECKPOINTS = 64
MAX_LISTED_ROWS = 1024
MAX_CURVE_POINTS = 300
FOCUS_SAMPLE_ROWS = 64


class ReplayUrlState(UrlState, frozen=True, kw_only=True):
    member: Annotated[int, Meta(ge=1, description="an integer from 1")] = 1


def get_replay_unavailable_reason(context: ModelContext) -> str | None:
    training = context.model.training
    if training is None:
        return "this model has no record of its training, so it can't be replayed"
    if not training.is_replayable:
        return (
            "this model was saved by an earlier version of glassnet, whose training can't be "
            "replayed; train it again"
        )
    if training.run.has_sample_weight and training.run.split.weight is None:
        return (
            "replay needs the sample weights of training, and they were not a column of its table"
        )
    if context.table is None:
        return "replay needs the training table: pass --data TABLE"
    if context.dataset is None:
        return f"replay needs the training table's targets, but {context.target_error}"
    if context.row_match == "reordered":
        return (
            f"replay needs the training rows in their order, and {context.table_name} has another"
        )
    if context.row_match == "different":
        return (
            f"replay needs the {training.run.row_count:,} training rows, and "
            f"{context.table_name} has other rows"
        )
    return None


class ReplayVerifier:
    """Repeats a member's run in time slices, and keeps checkpoints from which to continue."""

    def __init__(self, context: ModelContext, member: int) -> None:
        if reason := get_replay_unavailable_reason(context):
            raise InputError(reason)
        networks = context.model.networks
        if member >= len(networks):
            raise InputError(f"member must be from 1 to {len(networks)}, not {member + 1}")
        self.replay = Replay(context.model, context.get_dataset(), member)
        self.checkpoints: list[Snapshot] = []
        last_update = self.replay.last_update
        # A checkpoint holds the parameters and two moments.
        capacity = MAX_CHECKPOINT_BYTES // (3 * networks[member].parameters.nbytes)
        stride = math.ceil(last_update / np.clip(capacity, 4, MAX_CHECKPOINTS))
        self._stops = self.replay.repeat([*range(0, last_update, stride), last_update])
        self._lock = Lock()
        self._failure = "repeating this run failed; start the lab again"

    def verify_run(self, timeout_seconds: float = math.inf) -> float:
        """Return the fraction verified, which is 1 only if the whole run matched its record."""
        deadline = monotonic() + timeout_seconds
        with self._lock:
            try:
                for trainer in self._stops:
                    self.checkpoints.append(trainer.snapshot())
                    if monotonic() > deadline:
                        return trainer.updates / self.replay.last_update
            except InputError as error:
                self._failure = format_problem(error)
        # `repeat` yields the last stop only after the last comparison.
        if not self.checkpoints or self.checkpoints[-1].updates < self.replay.last_update:
            raise InputError(self._failure)
        return 1.0

    def create_run(self) -> Run:
        """Return the verified run. Its losses are the record's, of the last complete epoch."""
        self.verify_run()
        trainer, history = self.replay.create_trainer(), self.replay.history
        losses = [
            Losses(math.nan, math.nan),
            *map(Losses, history.train_loss, history.validation_loss, strict=True),
        ]
        return Run(
            trainer,
            lambda _: losses[trainer.updates // trainer.updates_per_epoch],
            max_updates=self.replay.last_update,
            log_resolution=0,
            checkpoints=self.checkpoints,
        )


class ReplaySession(Session):
    max_sum_terms = MAX_SUM_TERMS

    def __init__(
        self, url_state: ReplayUrlState, context: ModelContext, verifier: ReplayVerifier
    ) -> None:
        self.context, self.replay = context, verifier.replay
        self.member, data = self.replay.member, self.replay.data
        X = data.get_features(self.replay.history.fold)
        self.saved_network = context.model.networks[self.member]
        self.default_focus = _find_most_active_weight(self.saved_network, X[:FOCUS_SAMPLE_ROWS])
        self.sample_weights = data.targets.sample_weight
        if url_state.update == self.replay.last_update:  # the run made no further update
            url_state = replace(url_state, phase="forward")
        super().__init__(
            replace(url_state, row=url_state.row or 0),
            verifier.create_run(),
            X,
            data.get_targets(self.replay.history.fold),
            get_unit_names(context.model, self.member),
            lambda row: str(context.row_numbers[context.dataset_rows[row]]),
        )

    def get_url_state(self) -> UrlState:
        return replace(super().get_url_state(), row=self.requested_row or None)

    def pack_parameters(self, flat: Array) -> list[LayerValues]:
        """Return only the focused unit's values, keyed by its index. The heatmaps show the rest."""
        views = self.run.net.unflatten(flat)
        layer, unit = (self.focus.layer, self.focus.unit) if self.focus.layer >= 0 else (0, 0)
        layers: list[Any] = [{"weights": {}, "biases": {}} for _ in views.weights]
        layers[layer]["weights"][unit] = views.weights[layer][unit].tolist()
        layers[layer]["biases"][unit] = views.biases[layer][unit].item()
        return layers

    def pack_rows(self, values: Array) -> Any:
        """Return only the followed row, keyed by its index in the batch."""
        row = self.get_followed_row(len(values))
        return {row: values[row].tolist()}

    def get_metadata(self) -> ReplayMetadata:
        losses = np.concatenate(self.replay.batch_losses)
        bounds = np.unique(np.linspace(0, len(losses), MAX_CURVE_POINTS + 1).astype(int))
        return extend_message(
            super().get_metadata(),
            ReplayMetadata,
            member=self.member,
            saved_update=self.replay.best_update,
            last_update=self.replay.last_update,
            batch_loss_updates=bounds[1:].tolist(),
            batch_losses=(np.add.reduceat(losses, bounds[:-1]) / np.diff(bounds)).tolist(),
        )

    def get_state(self) -> ReplayState:
        step, completed_phase_count = self.run.get_displayed_step()
        has_gradients = completed_phase_count > PHASES.index("backward")
        parameters, listed = self.run.net.parameters, slice(MAX_LISTED_ROWS)
        steps = step.update.after - step.update.before
        model, outputs = self.context.model, step.trace.activations[-1][listed]
        if model.trend:
            outputs = (
                outputs + model.trend.compute_values(self.X[step.row_indices[listed]])[:, None]
            )
        predictions = model.decode(outputs)
        return extend_message(
            super().get_state(),
            ReplayState,
            has_saved_parameters=np.array_equal(parameters, self.saved_network.parameters),
            weight_heatmaps=self._create_heatmaps(parameters),
            gradient_heatmaps=self._create_heatmaps(step.trace.gradients) if has_gradients else [],
            step_heatmaps=self._create_heatmaps(steps) if has_gradients else [],
            batch_predictions=pack_row_predictions(
                self.context, step.row_indices[listed], predictions
            ),
            batch_row_losses=step.trace.row_losses[listed].tolist(),
        )

    def _create_heatmaps(self, flat: Array) -> list[MatrixHeatmap]:
        return [create_heatmap(weights.T) for weights in self.run.net.unflatten(flat).weights]


def _find_most_active_weight(network: Network, X: Any) -> Focus:
    """Return the first-layer weight that adds most to an active unit, so that it has a gradient."""
    trace = network.trace(X)
    contributions = abs(network.weights[0]) * ((trace.activations[0] != 0).T @ abs(trace.inputs))
    unit, source = np.unravel_index(contributions.argmax(), contributions.shape)
    return Focus("weight", 0, int(unit), int(source))
