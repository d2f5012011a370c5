"""The lesson's network and its six rows."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassnet.lab.input_grid import InputGrid
from glassnet.lab.messages import Examples, Focus, LayerNames, Losses, RunMetadata, RunState
from glassnet.lab.run import Run
from glassnet.lab.session import Session
from glassnet.lab.url_state import UrlState, parse_query
from glassnet.nn import SGD, Network, Trainer

ROW_NAMES = ["A1", "A2", "A3", "A4", "H1", "H2"]
X = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1], [-0.5, 0.5], [0.5, -0.5]])
Y = np.array([0, 0, 1, 1, 0, 1])
TRAINING_ROW_COUNT = 4
UNIT_NAMES = [["x1", "x2"], ["h1", "h2"], ["p"]]
PARAMETER_NAMES = [
    LayerNames([["w11", "w12"], ["w21", "w22"]], ["b1", "b2"]),
    LayerNames([["v1", "v2"]], ["bOutput"]),
]
MAX_UPDATES = 2000
LOG_RESOLUTION = 2048  # above MAX_UPDATES, so the history has every update


class LessonUrlState(UrlState, frozen=True, kw_only=True):
    batch: Literal["1", "2", "all"] = "2"
    rate: Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")] = 0.1


class LessonSession(Session):
    default_focus = Focus("weight", 0, 1, 0)  # w21: the first batch moves it, through both layers
    max_learning_rate = 1.0

    def __init__(self, query: str) -> None:
        url_state = parse_query(query, LessonUrlState)
        net = Network([2, 2, 1], "relu", "binary-cross-entropy", "float64", engine="plain")
        net.weights[0][:], net.biases[0][:] = [[0.6, -0.2], [-0.3, 0.8]], 0.1
        net.weights[1][:] = [[0.5, -0.4]]
        training, validation = slice(TRAINING_ROW_COUNT), slice(TRAINING_ROW_COUNT, None)
        trainer = Trainer(
            net,
            X[training],
            Y[training],
            batch_size=TRAINING_ROW_COUNT if url_state.batch == "all" else int(url_state.batch),
            optimizer=SGD(url_state.rate),
            shuffle=False,
        )
        run = Run(
            trainer,
            lambda net: Losses(
                net.mean_loss(X[training], Y[training]), net.mean_loss(X[validation], Y[validation])
            ),
            max_updates=MAX_UPDATES,
            log_resolution=LOG_RESOLUTION,
        )
        super().__init__(url_state, run, X, Y, UNIT_NAMES, ROW_NAMES.__getitem__)
        self._grid = InputGrid(1.5, 37, lambda x, y: np.column_stack([x, y]))

    def get_metadata(self) -> RunMetadata:
        examples = Examples(
            axis_names=("x1", "x2"),
            center=0,
            extent=self._grid.extent,
            row_names=ROW_NAMES,
            x=X[:, 0].tolist(),
            y=X[:, 1].tolist(),
            targets=Y.tolist(),
            class_names=["0", "1"],
            training_row_count=TRAINING_ROW_COUNT,
        )
        return replace(super().get_metadata(), parameter_names=PARAMETER_NAMES, examples=examples)

    def get_state(self) -> RunState:
        return replace(super().get_state(), heatmaps=self._grid.render_heatmaps(self.run.net))
