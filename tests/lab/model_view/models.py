"""Tables and models for the model view's tests, and a client that talks to the view as JSON."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from glassnet.lab.api import Lab
from glassnet.lab.model_view import create_model_view
from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.inspection import train_model
from glassnet.tabular.io import read_table
from glassnet.tabular.schema import infer_schema

AREA = "Floor area (component 1)(square metres of living space, as measured by the surveyor)"
DISTRICT = "<img src=x onerror=alert(1)> district"
NORTH = "<b>north</b>"


def to_table(data):
    """Read a frame, or the text of a CSV file, as the command line reads `rows.csv`."""
    text = data if isinstance(data, str) else data.write_csv()
    return read_table(text.encode(), name="rows.csv")


def make_houses(row_count=300, seed=0):
    """price = 3 × area + 100 in the north, plus noise. Age and date have no effect."""
    random = np.random.default_rng(seed)
    area, is_north = random.uniform(20, 120, row_count).round(1), random.random(row_count) < 0.5
    return pl.DataFrame(
        {
            AREA: area,
            DISTRICT: np.where(is_north, NORTH, "south"),
            "age": random.integers(0, 90, row_count),
            "sold": np.datetime64("2020-01-01") + random.integers(0, 900, row_count),
            "price": (3 * area + 100 * is_north + random.normal(0, 3, row_count)).round(2),
        }
    )


def make_letters(row_count=780):
    """26 overlapping clusters."""
    random = np.random.default_rng(0)
    classes = np.arange(row_count) % 26
    points = random.normal(0, 1, (26, 5))[classes] + random.normal(0, 0.4, (row_count, 5))
    frame = pl.DataFrame(points.round(2), [f"x{index}" for index in range(5)])
    return frame.with_columns(letter=pl.Series([chr(65 + index) for index in classes]))


def make_customers(row_count=900, seed=0):
    """Two classes, from a text, a category of 150 levels and a number."""
    random = np.random.default_rng(seed)
    topics = random.choice(["refund", "invoice", "delivery", "upgrade"], row_count)
    words = random.choice([f"word{letter}" for letter in "abcdefghijklmnop"], (row_count, 3))
    stores, months = random.integers(0, 150, row_count), random.integers(1, 60, row_count)
    logits = 3 * (topics == "refund") + np.sin(stores) - months / 20
    return pl.DataFrame(
        {
            "message": [
                " ".join([topic, *rest]) for topic, rest in zip(topics, words, strict=True)
            ],
            "store": [f"S{store}" for store in stores],
            "months": months,
            "churn": np.where(logits + random.logistic(size=row_count) > 0, "yes", "no"),
        }
    )


def train(data, options=None, **hyperparameters):
    """`options` are those of `train_model`."""
    defaults = {"hidden": [40, 12], "epochs": 25, "members": 2}
    dataset = infer_schema(to_table(data))
    options = {"threads": 1, "split": "random"} | (options or {})
    return train_model(dataset, Hyperparameters(**defaults | hyperparameters), **options).model


@cache
def get_house_model():
    return train(make_houses(), members=4)


@cache
def get_letter_model():
    return train(make_letters())


@cache
def get_customer_model():
    return train(make_customers(), epochs=10)


def perturb_member(model, member):
    """Change one saved parameter by one bit, as training on another processor might."""
    networks = list(model.networks)
    networks[member] = networks[member].copy()
    networks[member].parameters[0] = np.nextafter(networks[member].parameters[0], np.float32(9))
    return replace(model, networks=networks)


def get_feature_index(model, name):
    return [column.name for column in model.schema.feature_columns].index(name)


class Client:
    def __init__(self, model, data=None, target=None):
        table = None if data is None else to_table(data)
        view, self.notes = create_model_view(model, "model.safetensors", table, target)
        self.lab = Lab([view])

    def send_request(self, request_type, **fields):
        return json.loads(self.lab.dispatch_json(json.dumps({"type": request_type, **fields})))

    def explain(self, row_number=None, **fields):
        return self.send_request("ExplainRow", rowNumber=row_number, **fields)

    def open_run(self, query=""):
        response = self.send_request("OpenRun", view="model", runId="test", query=query)
        if "state" in response and response["state"]["seekTarget"]:
            response["state"] = self.apply_action("Resume")
        return response

    def apply_action(self, action_type, **fields):
        """Return the state once any seek has finished, or the error response."""
        response = self.send_request(
            "ApplyAction", runId="test", action={"type": action_type, **fields}
        )
        state = response.get("state", response)
        return self.apply_action("Resume") if state.get("seekTarget") else state
