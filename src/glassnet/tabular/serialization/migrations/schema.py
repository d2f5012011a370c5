"""Migrate a format-1 schema."""

from glassnet.tabular.schema import (
    IGNORED_BY_USER,
    CategoricalColumn,
    Column,
    DateColumn,
    IgnoredColumn,
    NumericColumn,
    Schema,
    Target,
)
from glassnet.tabular.serialization import format_1


def migrate_schema(stored: format_1.Schema) -> Schema:
    return Schema(
        columns=[_migrate_column(column) for column in stored.columns],
        target=_migrate_target(stored.target),
        has_header=stored.has_header,
    )


def _migrate_target(stored: format_1.Target) -> Target:
    numeric = stored.numeric_column
    return Target(
        name=stored.name,
        position=stored.position,
        numeric_column=_migrate_numeric_column(numeric) if numeric else None,
        values=stored.classes,
        dtype=stored.dtype,
    )


def _migrate_column(stored: format_1.Column) -> Column:
    match stored:
        case format_1.NumericColumn():
            return _migrate_numeric_column(stored)
        case format_1.DateColumn():
            return DateColumn(
                name=stored.name,
                position=stored.position,
                format=stored.format,
                has_time=stored.has_time,
                lenient=stored.lenient,
                # Format 1 had one century, read each short time as h:mm and ignored zone names.
                first_year=1970 if "%y" in stored.format else 1950,
                time_format="h:mm",
                zone_offsets={"*": 0},
            )
        case format_1.CategoricalColumn():
            return CategoricalColumn(stored.name, stored.position, levels=stored.levels)
        case format_1.IgnoredColumn():
            reason = IGNORED_BY_USER if stored.reason == "as asked" else stored.reason
            return IgnoredColumn(stored.name, stored.position, reason)


def _migrate_numeric_column(stored: format_1.NumericColumn) -> NumericColumn:
    return NumericColumn(
        name=stored.name,
        position=stored.position,
        unit="%" if stored.percent == "signs" else stored.unit,
        currency=None,  # format 1 didn't record it
        percent="fraction" if stored.percent == "fractions" else "points",
        decimal_separator=stored.decimal_separator or ("," if stored.delimiter == ";" else "."),
        delimiter=stored.delimiter,
        lenient=stored.lenient,
    )
