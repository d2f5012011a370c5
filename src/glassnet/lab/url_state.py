"""A run's state as a URL query string, and back."""

from typing import Annotated, Any, Literal, get_args
from urllib.parse import parse_qsl, urlencode

import msgspec
from msgspec import Meta, Struct

from glassnet.errors import InputError, quote
from glassnet.lab.messages import Focus
from glassnet.lab.run import LEARNING_RATE_INDEX, MAX_EDITS, Edits

_EDIT_PATTERN = r"\d{1,9}:(rate|\d{1,9}):-?\d+(\.\d+)?(e-?\d+)?"


class UrlState(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A position in a run. The field names are the URL keys.

    A view's subclass adds its settings. Each is a Literal or has a `Meta` with a description,
    which completes the error message "… must be …".
    """

    update: Annotated[int, Meta(ge=0, description="an integer from 0")] = 0
    phase: Literal["forward", "loss", "backward", "update"] = "forward"
    edits: Annotated[
        str,
        Meta(
            pattern=rf"^({_EDIT_PATTERN}(,{_EDIT_PATTERN})*)?\Z",
            description="a list like 3:rate:0.5",
        ),
    ] = ""
    focus: Annotated[
        str,
        Meta(
            pattern=r"^((weight|bias|unit)\.(-1|\d{1,6})(\.\d{1,6}){2})?\Z",
            description="a weight, bias or unit like weight.0.1.0",
        ),
    ] = ""
    row: Annotated[int, Meta(ge=0, description="an integer from 0")] | None = None


def parse_query[State: UrlState](query: str, kind: type[State]) -> State:
    """Validate `query` as `kind`. A key that it omits has its default."""
    field_types = {field.name: field.type for field in msgspec.structs.fields(kind)}
    values = {}
    for key, text in parse_qsl(query, keep_blank_values=True):
        if key not in field_types:
            raise InputError(f"the link has the unknown key {quote(key)}")
        try:
            padded = f"0{text}" if text.startswith(".") else text
            values[key] = msgspec.convert(padded, field_types[key], strict=False)
        except msgspec.ValidationError:
            expected = _describe_type(field_types[key])
            raise InputError(f"the link's {key} must be {expected}, not {quote(text)}") from None
    return kind(**values)


def format_query(state: UrlState) -> str:
    """Return the query string without default values, with the position after the settings."""
    values, defaults = msgspec.structs.asdict(state), msgspec.structs.asdict(type(state)())
    keys = sorted(values, key=lambda key: key in UrlState.__struct_fields__)
    return urlencode({key: values[key] for key in keys if values[key] != defaults[key]}, safe=":,")


def clear_position[State: UrlState](state: State) -> State:
    """Return only the settings of `state`."""
    return msgspec.structs.replace(state, **msgspec.structs.asdict(UrlState()))


def parse_edits(text: str) -> Edits:
    items = [item.split(":") for item in text.split(",") if item]
    if len(items) > MAX_EDITS:
        raise InputError(f"the link has {len(items)} edits, but a run holds up to {MAX_EDITS}")
    edits: Edits = {}
    for update, target, value in items:
        index = LEARNING_RATE_INDEX if target == "rate" else int(target)
        edits.setdefault(int(update), {})[index] = float(value)
    return edits


def format_edits(edits: Edits) -> str:
    """Format all edits but the initial learning rate, which is a setting."""
    return ",".join(
        f"{update}:{'rate' if index == LEARNING_RATE_INDEX else index}:{value!r}"
        for update, changes in sorted(edits.items())
        for index, value in changes.items()
        if (update, index) != (0, LEARNING_RATE_INDEX)
    )


def parse_focus(text: str) -> Focus:
    kind, *indices = text.split(".")
    return Focus(kind, *map(int, indices))  # type: ignore[arg-type]  # UrlState has checked kind


def _describe_type(annotation: Any) -> str:
    arguments = get_args(annotation)
    if isinstance(arguments[0], str):
        return f"{', '.join(arguments[:-1])} or {arguments[-1]}"
    if isinstance(arguments[1], Meta):
        return str(arguments[1].description)
    return _describe_type(arguments[0])
