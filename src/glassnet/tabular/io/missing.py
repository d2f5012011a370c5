"""The ways in which a missing value is written."""

# Missing in any column, in exactly these spellings: `Nan` is a name and `Na` is sodium.
MISSING_TOKENS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NAN", "NaT", "-"}
    | {"NULL", "null", "\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
# Missing among numbers or dates, in any case. Among labels these words are labels.
NUMERIC_MISSING_TOKENS = frozenset(
    {token.lower() for token in MISSING_TOKENS}
    | {"none", "nil", "missing", "unknown", "undefined", "not available", "not applicable"}
    | {"(blank)", "(null)", "<null>", "n.a", "n.d.", "n/d", "k.a.", "nan%", "0000-00-00"}
    | {".", "..", "...", ":", "--", "---", "–", "—", "#spill!", "#calc!"}
    # A spreadsheet's errors in German, French, Spanish, Portuguese, Italian, Dutch and Russian.
    | {"#nv", "#wert!", "#zahl!", "#bezug!", "#valeur!", "#nombre!", "#n/d", "#¡div/0!", "#¡valor!"}
    | {"#valor!", "#valore!", "#n/b", "#deel/0!", "#waarde!", "#н/д", "#дел/0!", "#знач!"}
)


def is_missing(text: str | None) -> bool:
    """Return whether a cell in a column of numbers or dates says that there is no value."""
    return text is None or text.strip().lower() in NUMERIC_MISSING_TOKENS
