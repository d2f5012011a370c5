"""The kinds that a user gives to columns that a table can't settle for itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from glassnet.errors import InputError, quote
from glassnet.tabular.io import Table
from glassnet.tabular.schema.columns import DateColumn
from glassnet.tabular.schema.schema import Schema


@dataclass(frozen=True)
class ColumnOverrides:
    """Columns by name or position. Each field is named after its kind, and its option."""

    category: Sequence[str] = ()
    number: Sequence[str] = ()
    date: Sequence[str] = ()
    """An entry may be "COLUMN=FORMAT"."""
    text: Sequence[str] = ()


def resolve_kind_overrides(
    table: Table, ignore: Sequence[str], overrides: ColumnOverrides
) -> dict[int, tuple[str, str]]:
    """Return the kind and the date format of each column that the user named, by its index."""
    kinds: dict[int, tuple[str, str]] = {}
    for kind, columns in {"ignore": ignore, **vars(overrides)}.items():
        for column in columns:
            format = ""
            if kind == "date" and "=" in column and not table.match_columns(column):
                column, format = column.rsplit("=", 1)
            earlier = kinds.setdefault(table.find_column(column), (kind, format))[0]
            if earlier != kind:
                message = f"{quote(column)} is listed under both {earlier} and {kind}"
                raise InputError(message, advice="keep one")
    return kinds


def apply_overrides(schema: Schema, table: Table, overrides: ColumnOverrides) -> Schema:
    """Return a trained schema that reads this table as `overrides` say. No column changes kind."""
    kinds = resolve_kind_overrides(table, (), overrides)
    if not kinds:
        return schema
    features = dict(zip(schema.resolve_column_indices(table), schema.feature_columns, strict=True))
    columns = {column.position: column for column in schema.columns}
    for index, (kind, format) in kinds.items():
        column = features.get(index)
        if column is None or column.kind != kind:
            message = f"the model doesn't read {quote(table.names[index])} as a {kind}"
            raise InputError(message, advice="leave the option out, or train again with it")
        if isinstance(column, DateColumn) and format:
            columns[column.position] = replace(column, format=format)
        elif kind in ("number", "date"):
            columns[column.position] = replace(column, lenient=True)
    return replace(schema, columns=list(columns.values()))
