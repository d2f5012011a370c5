"""Migrate a format-1 model: its encoder, networks and training record."""

from msgspec.structs import asdict

from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.records import MemberConfig, MemberHistory, RunConfig, TrainingRecord
from glassnet.tabular.ensemble.splits import Split
from glassnet.tabular.preprocessing.basis import BasisEncoder, Term
from glassnet.tabular.preprocessing.encoder import Encoder
from glassnet.tabular.preprocessing.numeric import NumericFeature
from glassnet.tabular.preprocessing.target_scaling import TargetScaling
from glassnet.tabular.serialization import format_1
from glassnet.tabular.serialization.migrations.evaluation import migrate_evaluation
from glassnet.tabular.serialization.migrations.schema import migrate_schema
from glassnet.tabular.serialization.networks import Tensors, build_networks


def migrate_model(stored: format_1.Metadata, tensors: Tensors) -> Model:
    encoder = _migrate_encoder(stored.encoder)
    return Model(
        schema=migrate_schema(stored.schema),
        encoder=encoder,
        networks=build_networks(stored.networks, tensors, encoder.batch_encoding),
        target_scaling=TargetScaling(stored.target_center, stored.target_scale),
        training=_migrate_training_record(stored.training) if stored.training else None,
    )


def _migrate_encoder(
    stored: format_1.PiecewiseLinearEncoder | format_1.BasisEncoder,
) -> Encoder | BasisEncoder:
    if isinstance(stored, format_1.BasisEncoder):
        terms = [Term(**asdict(term)) for term in stored.terms]
        return BasisEncoder(stored.centers, stored.scales, terms, stored.one_hot)
    return Encoder(
        numeric_features=[NumericFeature(**asdict(feature)) for feature in stored.numeric_features],
        missing_indicators=stored.missing_indicator_columns,
        statistics=[],
        one_hot_codes=stored.one_hot_codes,
        vocabularies=[],
        sparse=None,
        input_means=stored.input_means,
    )


def _migrate_training_record(stored: format_1.TrainingRecord) -> TrainingRecord:
    run = stored.run_config
    return TrainingRecord(
        run=RunConfig(
            training_version=1,
            seed=run.seed,
            row_count=run.row_count,
            fingerprint=run.fingerprint,
            unordered_fingerprint=None,
            split=Split("random" if run.fold_count else "validation"),
            fold_count=run.fold_count,
            class_weights=run.class_weights,
            has_sample_weight=False,
            hyperparameters=Hyperparameters(**asdict(run.hyperparameters)),
        ),
        members=[
            MemberHistory(
                config=MemberConfig(**asdict(member.config), muon_update_scale=None),
                fold=index % run.fold_count if run.fold_count else None,
                train_loss=member.train_loss,
                validation_loss=member.validation_loss,
                best_epoch=member.best_epoch,
            )
            for index, member in enumerate(stored.members)
        ],
        evaluation=migrate_evaluation(stored),
    )
