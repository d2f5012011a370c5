"""One sheet of an xlsx workbook, as the text that a CSV of it would hold."""

import io
import zipfile
from collections.abc import Callable
from functools import cache
from xml.etree import ElementTree
from xml.parsers import expat

import fastexcel
import numpy as np
import polars as pl

from glassnet.errors import InputError, InputWarning, Suggestion, quote
from glassnet.tabular.io import limits, sheet_xml
from glassnet.tabular.io.cells import factorize
from glassnet.tabular.io.header import SAMPLE_ROW_COUNT, detect_header
from glassnet.tabular.io.number_parsing import ParsedNumbers
from glassnet.tabular.io.options import ReadOptions
from glassnet.tabular.io.rows import create_table
from glassnet.tabular.io.table import MAX_LISTED_NAMES, SHEET, Table

# A sheet stores a duration as a date: 25 hours is 1900-01-01 01:00.
_DURATION = r"^(1899-12-31|190[01]-..-..) ..:..:.."
_DATE = r"^[0-9]{4}-..-.. ..:..:.."
_CORRUPT_FILE_ERRORS = (
    *(fastexcel.FastExcelError, zipfile.BadZipFile, ElementTree.ParseError, expat.ExpatError),
    *(RuntimeError, ValueError, LookupError),
)


def read_workbook(source: str, data: bytes, options: ReadOptions) -> Table:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                message = f"{source} is a zip archive or an .ods or .xlsb workbook, not xlsx"
                raise InputError(message, advice="extract the table, or save it as xlsx")
            xml_bytes = sum(part.file_size for part in archive.infolist())
            limits.check_decompressed_size(source, xml_bytes, len(data))
            string_lengths = sheet_xml.read_shared_string_lengths(archive)
            paths = sheet_xml.find_sheet_paths(archive)

            @cache
            def read_layout(name: str) -> sheet_xml.SheetLayout:
                layout = sheet_xml.SheetLayout(archive, paths[name], string_lengths)
                limits.check_decompressed_size(source, layout.text_length, len(data))
                unit = "cells in a sheet, empty ones included"
                limits.check_limit(source, layout.cell_count, limits.MAX_SHEET_CELLS, unit)
                return layout

            try:
                name, cells, separator = _read_sheet(source, data, read_layout, options)
            except fastexcel.CalamineError:
                data = sheet_xml.replace_new_errors(archive)
                name, cells, separator = _read_sheet(source, data, read_layout, options)
    except InputError:
        raise
    except _CORRUPT_FILE_ERRORS:
        message = f"{source} is a damaged or incomplete xlsx workbook"
        raise InputError(message, advice="copy or save it again") from None
    source += f", sheet {quote(name)}" if len(paths) > 1 else ""
    limits.check_shape(source, *cells.shape)
    top_rows = cells.head(SAMPLE_ROW_COUNT + (options.header_row or 0)).fill_null("").iter_rows()
    header = detect_header(source, [list(row) for row in top_rows], options)
    row_numbers = np.arange(header.data_start + 1, cells.height + 1)
    table = create_table(source, header, cells.slice(header.data_start), row_numbers, SHEET)
    table.notes, table.decimal_separator = header.notes, separator
    if len(paths) > 1 and options.sheet is None:
        others = ", ".join(quote(other) for other in [*paths][:MAX_LISTED_NAMES] if other != name)
        message = f"read the sheet {quote(name)}, and not {others}"
        table.notes.insert(0, InputWarning(message, Suggestion("sheet", purpose="to read another")))
    return table


def _read_sheet(
    source: str,
    data: bytes,
    read_layout: Callable[[str], sheet_xml.SheetLayout],
    options: ReadOptions,
) -> tuple[str, pl.DataFrame, str]:
    """Return a sheet's name, its cells as text, and its decimal separator if that is known."""
    book = fastexcel.read_excel(data)
    names = book.sheet_names
    if options.sheet is not None:
        keys = {str(position): name for position, name in enumerate(names, 1)}
        keys |= {name.strip().casefold(): name for name in names}
        if not (name := keys.get(options.sheet.strip().casefold(), "")):
            listed = ", ".join(map(quote, names[:MAX_LISTED_NAMES]))
            raise InputError(f"{source} has no sheet {quote(options.sheet)}; it has {listed}")
    else:
        name = _choose_sheet(book, [n for n in names if read_layout(n).cell_count] or names)
    layout = read_layout(name)
    columns, separator = _load_as_text(book, name, options.decimal_separator)
    return name, pl.DataFrame(_apply_layout(columns, layout)), separator


def _choose_sheet(book: fastexcel.ExcelReader, names: list[str]) -> str:
    """Return the first visible sheet that isn't a cover, which is narrower and far smaller."""
    if len(names) == 1:
        return names[0]
    sheets = (book.load_sheet(name, header_row=None, n_rows=2, dtypes="string") for name in names)
    shapes = {s.name: (s.width, s.width * s.total_height) for s in sheets if s.visible == "visible"}
    max_width, max_size = max(shapes.values(), key=lambda shape: (shape[0] > 1, shape[1]))
    return next(
        name
        for name, (width, size) in shapes.items()
        if width >= max_width or (width > 1 and 4 * size >= max_size)
    )


def _load_as_text(
    book: fastexcel.ExcelReader, name: str, separator: str
) -> tuple[dict[str, pl.Series], str]:
    """Numbers get the decimal separator of the sheet's text cells, so that one reads them all."""

    @cache
    def load_columns(dtype: fastexcel.DType) -> dict[str, pl.Series]:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        keys = [str(info.absolute_index) for info in sheet.selected_columns]
        return dict(zip(keys, sheet.to_polars().get_columns(), strict=True))

    texts = load_columns("string")
    # Text that holds a number also loads as a float, but never as a boolean.
    is_number = {key: column.is_not_null() for key, column in load_columns("boolean").items()}
    if not separator:
        samples = (texts[key].filter(~mask).head(1000) for key, mask in is_number.items())
        parsed = [ParsedNumbers(factorize(sample)) for sample in samples]
        shown = {p.decimal_separator for p in parsed if not p.may_be_option_lists}
        separator = "," if shown - {""} == {","} else ""
    columns = {}
    for key, text in texts.items():
        # As text, a number is rounded to nine decimals, so its digits are taken from the float.
        exact = load_columns("float")[key]
        is_rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
        numbers = exact.cast(pl.String).zip_with(is_rounded, text)
        numbers = numbers.str.replace(".", separator or ".", literal=True)
        is_duration = text.str.contains(_DURATION).fill_null(False)
        if is_duration.any() and is_duration.sum() == text.str.contains(_DATE).sum():
            hours = load_columns("duration")[key].dt.total_hours().cast(pl.String).str.zfill(2)
            text = (hours + text.str.slice(13)).zip_with(is_duration, text)
        columns[key] = numbers.zip_with(is_number[key], text.str.strip_suffix(" 00:00:00"))
    return columns, separator


def _apply_layout(
    columns: dict[str, pl.Series], layout: sheet_xml.SheetLayout
) -> dict[str, pl.Series]:
    """Show the number 42 under the format 00000 as 00042, and fill each merged range downward."""
    get_cells = cache(lambda key: columns[key].to_list())
    changed: dict[str, list[str | None]] = {}
    for column, row, width in layout.padded_cells:
        cells = changed.setdefault(str(column), get_cells(str(column)))
        cells[row] = text.zfill(width) if (text := cells[row]) and text.isdecimal() else text
    budget = layout.cell_count  # real ranges don't overlap
    for column, first_row, last_row in layout.merged_ranges:
        if str(column) in columns and first_row < last_row and budget > 0:
            cells = changed.setdefault(str(column), get_cells(str(column)))
            row_count = len(cells[first_row : last_row + 1])
            cells[first_row : last_row + 1] = cells[first_row : first_row + 1] * row_count
            budget -= row_count
    return columns | {key: pl.Series(cells, dtype=pl.String) for key, cells in changed.items()}
