"""A playground network as a model file, which reads the table that it was trained on."""

from glassnet.lab.playground.rows import SINE_FREQUENCY, TOY_FEATURES, PlaygroundDataset
from glassnet.lab.playground.session import PlaygroundSession
from glassnet.lab.playground.tables import TableDataset
from glassnet.nn import Network
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.preprocessing.basis import BasisEncoder, Term
from glassnet.tabular.schema import NumericColumn, Schema, Target
from glassnet.tabular.serialization import model_file


def serialize_model(session: PlaygroundSession) -> bytes:
    dataset, net = session.dataset, session.run.net
    if isinstance(dataset, TableDataset):
        model = Model(dataset.schema, dataset.encoder, [net], dataset.target_scaling)
    else:
        model = _create_toy_model(dataset, session.settings.inputs.split(","), net)
    return model_file.to_bytes(model)


def _create_toy_model(dataset: PlaygroundDataset, feature_keys: list[str], net: Network) -> Model:
    terms = [
        Term(feature.coordinate_indices, "sin", SINE_FREQUENCY)
        if feature.is_sine
        else Term(feature.coordinate_indices)
        for feature in map(TOY_FEATURES.__getitem__, feature_keys)
    ]
    column = NumericColumn(dataset.target_name, 2)
    classes: list[bool | int | float | str] = list(range(len(dataset.class_names or ())))
    target = Target(column.name, column.position, column, classes, "int64")
    schema = Schema([NumericColumn("x1", 0), NumericColumn("x2", 1)], target)
    return Model(schema, BasisEncoder([0.0, 0.0], [1.0, 1.0], terms), [net])
