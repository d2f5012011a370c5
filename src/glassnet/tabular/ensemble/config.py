"""The default configuration. It depends on a table's size, and on nothing else about it.

No single configuration suits all tables: a noisy one needs a short run that switches most inputs
off, and a clean one a long run that keeps them. So each fold is held out by members of several
configurations, and `selection` weights them.
"""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.ensemble.records import MemberConfig

MAX_FOLD_ROWS = 20_000  # more would neither choose better nor change the reported loss
MAX_MEDIUM_ROWS = 100_000
MAX_TOTAL_BINS = 1024


@dataclass(frozen=True)
class EnsembleConfig:
    member_configs: list[MemberConfig]
    members_per_fold: int
    """This many consecutive members hold out the same fold."""
    fold_count: int
    max_bin_count: int
    """For each numeric column."""


def build_default_config(
    row_count: int, numeric_count: int, hyperparameters: Hyperparameters
) -> EnsembleConfig:
    deep, decayed, smooth, sparse = _build_member_configs(row_count)
    fold_count = max(10, row_count // MAX_FOLD_ROWS)
    if row_count <= 4000:
        fold_configs, used_fold_count, fold_count = [decayed, smooth, sparse], 5, 5
    elif row_count <= MAX_MEDIUM_ROWS:
        fold_configs, used_fold_count = [decayed, deep, smooth, sparse], 2 + (row_count <= 10_000)
    else:  # a few epochs on so many rows hardly overfit
        fold_configs, used_fold_count = [deep, deep], 2
    member_count = hyperparameters.members or len(fold_configs) * used_fold_count
    # Two folds at least, so that every row trains some member.
    fold_configs = fold_configs[: max(member_count // 2, 1)]
    fold_configs = [_apply_overrides(config, hyperparameters) for config in fold_configs]
    return EnsembleConfig(
        [fold_configs[member % len(fold_configs)] for member in range(member_count)],
        members_per_fold=len(fold_configs),
        fold_count=fold_count,
        max_bin_count=min(
            64 if row_count <= 4000 else 48,
            row_count // 16,
            MAX_TOTAL_BINS // max(numeric_count, 1),
        ),
    )


def _build_member_configs(row_count: int) -> list[MemberConfig]:
    epochs = 12 * (18_000 / max(row_count, 300)) ** 0.4
    penalty = 1 / max(row_count, 3000)
    is_large = row_count > MAX_MEDIUM_ROWS
    batch_size = 512 if is_large else min(2 ** round(np.log2(2.2 * row_count**0.5)), 256)
    deep = MemberConfig(
        name="deep",
        hidden=[128, 64, 64] if is_large else [64, 64, 64],
        activation="relu",
        epochs=max(2, round(1.6 * epochs)),
        batch_size=batch_size,
        learning_rate=0.012,
        betas=(0.9, 0.97),
        eps=1e-8,
        weight_decay=0.3 * min(1, 30_000 / row_count),
        muon_update_scale=0.3,
        warmup_fraction=0.05,
        initial_input_scale=2.0,
        initial_bin_scale=0.007,
        scale_learning_rate=0.025,
        scale_l1=0.1 * penalty,
    )
    decayed = replace(
        deep,
        name="decayed",
        hidden=[64, 64],
        epochs=max(2, round(1.3 * epochs)),
        weight_decay=0.8 * min(1, 30_000 / row_count),
        muon_update_scale=0.25,
        initial_bin_scale=0.01,
        scale_learning_rate=0.08,
    )
    smooth = replace(
        decayed,
        name="smooth",
        activation="tanh",
        epochs=max(2, round(0.9 * epochs)),
        learning_rate=0.006,
        weight_decay=0.05,
        initial_input_scale=0.5,
        initial_bin_scale=0.07,
        scale_learning_rate=0.06,
        scale_l1=0.3 * penalty,
    )
    sparse = replace(
        smooth,
        name="sparse",
        hidden=[48, 48, 48],
        activation="relu",
        epochs=max(2, round(0.7 * epochs)),
        batch_size=batch_size // 2,
        learning_rate=0.02,
        betas=(0.9, 0.95),
        eps=0.002,  # so large that a weight with a small gradient hardly moves
        muon_update_scale=None,
        initial_bin_scale=0.1,
        scale_l1=15 * penalty,
    )
    return [deep, decayed, smooth, sparse]


def _apply_overrides(config: MemberConfig, hyperparameters: Hyperparameters) -> MemberConfig:
    learning_rate = hyperparameters.learning_rate or config.learning_rate
    return replace(
        config,
        hidden=list(config.hidden if hyperparameters.hidden is None else hyperparameters.hidden),
        activation=hyperparameters.activation or config.activation,
        epochs=hyperparameters.epochs or config.epochs,
        batch_size=hyperparameters.batch_size or config.batch_size,
        learning_rate=learning_rate,
        scale_learning_rate=config.scale_learning_rate * (learning_rate / config.learning_rate),
    )
