"""A playground run: built from its settings, and stopped at the update where it gets worse."""

import numpy as np
from msgspec.structs import asdict, replace

from glassnet.lab.input_grid import InputGrid
from glassnet.lab.messages import (
    Action,
    ActionResult,
    Examples,
    Heatmaps,
    Progress,
    extend_message,
)
from glassnet.lab.naming import get_hidden_unit_names
from glassnet.lab.playground.diagnostics import RunDiagnostics
from glassnet.lab.playground.messages import (
    DiagnosticKind,
    PlaygroundMetadata,
    PlaygroundState,
    RemedyStatus,
    TableInfo,
)
from glassnet.lab.playground.remedies import RemedySearch
from glassnet.lab.playground.rows import PlaygroundDataset
from glassnet.lab.playground.script import generate_script
from glassnet.lab.playground.settings import MAX_LEARNING_RATE, Settings
from glassnet.lab.playground.training import create_network, create_run
from glassnet.lab.session import Session
from glassnet.nn import Network

MAX_ANIMATED_PARAMETERS = 500  # a larger network's diagram is redrawn only from full states


class PlaygroundSession(Session):
    settings: Settings
    max_learning_rate = MAX_LEARNING_RATE
    allows_parameter_edits = True

    def __init__(
        self, settings: Settings, dataset: PlaygroundDataset, table_info: TableInfo | None = None
    ) -> None:
        net, self._negated_units = create_network(settings, dataset)
        super().__init__(
            settings,
            create_run(settings, dataset, net),
            dataset.X,
            dataset.targets(net.loss),
            _get_unit_names(net, dataset),
            lambda row: str(dataset.row_numbers[row]),
        )
        self.dataset, self._table_info = dataset, table_info
        plane = dataset.plane
        self._grid = InputGrid(
            plane.extent,
            49 if net.parameters.size < 2000 else 33,
            lambda x, y: plane.compute_inputs(x + plane.center, y + plane.center),
            plane.is_curve,
        )
        self._reported_severity = 0  # the highest that playback has stopped for
        self._stopped = False
        self._remedy_searches: dict[DiagnosticKind, RemedySearch] = {}
        self._remedy_run_key: object = None

    def apply_action(self, action: Action) -> ActionResult:
        self._stopped = False
        return super().apply_action(action)

    def advance(self, update_count: int) -> None:
        run, start, furthest = self.run, self.run.update_count, self.run.furthest_update
        previous_severity = self._reported_severity if start else 0
        self._reported_severity = max(previous_severity, self._examine_run().get_severity())
        run.advance(update_count)
        self._stopped = bool(run.diverged_update)
        if run.update_count > start and self._has_worsened():
            self._stopped = True
            self._bisect_failure(start)
            if run.update_count >= furthest:  # the updates past the failure were never displayed
                run.truncate_history(run.update_count)
                run.seek(run.update_count, blocking=True)

    def find_remedy(self, kind: DiagnosticKind, timeout_seconds: float) -> RemedyStatus:
        search = self._remedy_searches.get(kind)
        return search.advance(timeout_seconds) if search else RemedyStatus(False, None)

    def get_metadata(self) -> PlaygroundMetadata:
        dataset, plane = self.dataset, self.dataset.plane
        examples = Examples(
            axis_names=plane.axis_names,
            center=plane.center,
            extent=plane.extent,
            row_names=[str(number) for number in dataset.row_numbers],
            x=plane.points[:, 0].tolist(),
            y=plane.points[:, 1].tolist(),
            targets=dataset.y.tolist(),
            class_names=dataset.class_names,
            training_row_count=dataset.training,
            is_curve=plane.is_curve,
            is_standardized=self._table_info is not None,
        )
        return extend_message(
            super().get_metadata(),
            PlaygroundMetadata,
            examples=examples,
            settings=asdict(self.settings),
            table=self._table_info,
        )

    def get_state(self) -> PlaygroundState:
        diagnostics = self._examine_run()
        diagnostic = diagnostics.find_diagnostic()
        self._start_remedy_search(diagnostic.kind if diagnostic else None)
        return extend_message(
            super().get_state(),
            PlaygroundState,
            heatmaps=self._render_heatmaps(include_units=True),
            dead_units=diagnostics.dead_units,
            diagnostic=diagnostic,
            stopped=self._stopped,
            python_script=generate_script(
                self.settings, self.dataset, self.run, self._negated_units
            ),
        )

    def get_partial_state(self) -> Progress:
        if self._stopped:
            return self.get_state()
        if self.run.net.parameters.size > MAX_ANIMATED_PARAMETERS:
            heatmaps = self._render_heatmaps(include_units=False)
            return replace(self.get_progress(), heatmaps=heatmaps, is_partial=True)
        return replace(
            self.get_diagram_state(),
            heatmaps=self._render_heatmaps(include_units=True),
            dead_units=self._examine_run().dead_units,
            is_partial=True,
        )

    def _examine_run(self) -> RunDiagnostics:
        return RunDiagnostics(self.run, self.settings, self.dataset)

    def _has_worsened(self) -> bool:
        return self._examine_run().get_severity() > self._reported_severity

    def _bisect_failure(self, last_good: int) -> None:
        """Go back to an update after `last_good` that raised the severity."""
        run, first_bad = self.run, self.run.update_count
        while first_bad - last_good > 1:
            middle = (last_good + first_bad) // 2
            run.seek(middle, blocking=True)
            if self._has_worsened():
                first_bad = middle
            else:
                last_good = middle
        run.seek(first_bad, blocking=True)

    def _start_remedy_search(self, kind: DiagnosticKind | None) -> None:
        """Record the run for a search, which `find_remedy` performs while playback continues."""
        if self._remedy_run_key != (run_key := self.get_run_key()):
            self._remedy_searches, self._remedy_run_key = {}, run_key
        if kind and kind not in self._remedy_searches:
            self._remedy_searches[kind] = RemedySearch(kind, self.run, self.settings, self.dataset)

    def _render_heatmaps(self, include_units: bool) -> Heatmaps:
        target_scale = None if self.dataset.class_names else float(np.abs(self.dataset.y).max())
        return self._grid.render_heatmaps(self.run.net, target_scale, include_units)


def _get_unit_names(net: Network, dataset: PlaygroundDataset) -> list[list[str]]:
    outputs = ["p"] if dataset.class_names and net.sizes[-1] == 1 else dataset.class_names or ["ŷ"]
    return [dataset.input_names, *get_hidden_unit_names(net), outputs]
