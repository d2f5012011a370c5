"""Runs that are worth watching, most of them because they fail."""

from glassnet.lab.playground.messages import Preset

PRESETS = [
    Preset(
        "Spiral", "data=spiral&split=80&inputs=x1,x2,sin1,sin2&hidden=8,8&optimizer=adam&rate=0.01"
    ),
    Preset("XOR needs a hidden layer", "data=xor&hidden=none"),
    Preset("Rate too high", "data=slope&hidden=none&rate=1.0"),
    Preset("Dead ReLU", "data=xor&hidden=4&activation=relu&rate=3.0"),
    Preset("Overfitting", "data=xor&noise=30&split=10&hidden=8,8&optimizer=adam"),
    Preset("Zero start", "hidden=4&activation=sigmoid&start=zero"),
]
