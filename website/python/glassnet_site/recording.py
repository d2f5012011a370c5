"""What the pages show before Python has loaded. The build computes it once, under Pyodide."""

import base64
import json

import numpy as np

from glassnet.course.checker import DEFAULT_TIMEOUT_SECONDS, MAX_OUTPUT_BYTES
from glassnet.course.starters import read_starter
from glassnet.datasets.toy_sets import generate_toy_set
from glassnet.nn import Adam, Network, Trainer
from glassnet_site import boundary, course, lab
from glassnet_site.boundary import Json

FIRST_REQUESTS = {
    "lesson": [{"type": "OpenRun", "view": "lesson", "query": ""}],
    "playground": [
        {"type": "GetPlaygroundCatalog"},
        {"type": "OpenRun", "view": "playground", "query": ""},
    ],
}
PREVIEW_LAYER_SIZES = [2, 16, 16, 1]
PREVIEW_GRID_SIZE = 56
PREVIEW_FRAME_COUNT = 40
PREVIEW_UPDATES_PER_FRAME = 60


def record_page_data() -> str:
    """Return each page's data, as JSON. This also imports every module that the pages need."""
    course.dispatch('{"type": "get-expected-boundary", "stage": 9, "dataset": "moons"}')
    pages: dict[str, Json] = {
        "home": record_training_preview(),
        "course": {
            "starters": {name: read_starter(name) for name in ("python", "javascript")},
            "limits": {
                "timeoutSeconds": DEFAULT_TIMEOUT_SECONDS,
                "maxOutputBytes": MAX_OUTPUT_BYTES,
            },
        },
    }
    for page, requests in FIRST_REQUESTS.items():
        pages[page] = [
            {"request": request, "response": _dispatch_lab_request(request)} for request in requests
        ]
    for _ in range(20):  # the playground's diagnostics make NumPy import more of itself
        action = {"type": "Play", "updateCount": 25}
        _dispatch_lab_request({"type": "ApplyAction", "action": action})
    return json.dumps(pages)


def record_training_preview() -> Json:
    """Train a network on the spiral, and return its loss and decision surface along the way."""
    points, labels = generate_toy_set("spiral", noise=3)
    network = Network(PREVIEW_LAYER_SIZES, "tanh", boundary.LOSS, "float64", engine="compiled")
    trainer = Trainer(network, points, labels, batch_size=50, optimizer=Adam(0.01))
    grid = boundary.create_grid(PREVIEW_GRID_SIZE)
    frames = []
    for index in range(PREVIEW_FRAME_COUNT + 1):
        surface = (255 * network.predict(grid)).round().astype(np.uint8)
        frames.append(
            {
                "update": index * PREVIEW_UPDATES_PER_FRAME,
                "loss": network.mean_loss(points, labels),
                "surface": base64.b64encode(surface.tobytes()).decode(),
            }
        )
        trainer.advance(PREVIEW_UPDATES_PER_FRAME)
    return {
        "points": (points / boundary.EXTENT).round(3).tolist(),
        "labels": labels.tolist(),
        "parameterCount": len(network.parameters),
        "frames": frames,
    }


def _dispatch_lab_request(request: Json) -> Json:
    response = json.loads(lab.dispatch(json.dumps(request | {"runId": "recording"})))
    if "error" in response:
        raise RuntimeError(f"{request} failed: {response['error']}")
    return response
