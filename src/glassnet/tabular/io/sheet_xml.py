"""What fastexcel doesn't report about a sheet: its extent, merged cells, padding and new errors."""

import io
import posixpath
import zipfile
from functools import cache
from xml.etree import ElementTree
from xml.parsers import expat

# fastexcel rejects a whole sheet for an error value that Excel added after 2016.
_NEW_ERRORS = "SPILL! CALC! FIELD! BLOCKED! CONNECT! BUSY! UNKNOWN! PYTHON! EXTERNAL! TIMEOUT!"


class SheetLayout:
    """The result of one pass over a sheet's XML. Rows and columns count from 0."""

    def __init__(self, archive: zipfile.ZipFile, path: str, string_lengths: dict[str, int]) -> None:
        self.cell_count = 0
        """Of the rectangle that holds every value. fastexcel allocates all of it."""
        self.text_length = 0
        """Of the long shared strings. fastexcel gives each cell its own copy."""
        self.merged_ranges: list[tuple[int, int, int]] = []
        """The column, the first row and the last row."""
        self.padded_cells: list[tuple[int, int, int]] = []
        """The column, the row and the width under a format such as 00000."""
        paddings = _read_paddings(archive)
        cell: dict[str, str] = {}
        row_count = column_count = 0

        def start_element(name: str, attributes: dict[str, str]) -> None:
            nonlocal cell, row_count, column_count
            tag = name.rpartition(":")[2]
            if tag == "c":
                cell = attributes
            elif tag in ("v", "is") and "r" in cell:
                column, row = _parse_reference(cell["r"])
                row_count, column_count = max(row_count, row + 1), max(column_count, column + 1)
                if cell.get("s") in paddings:
                    self.padded_cells.append((column, row, paddings[cell["s"]]))
            elif tag == "mergeCell":
                first, _, last = attributes["ref"].partition(":")
                column, row = _parse_reference(first)
                self.merged_ranges.append((column, row, _parse_reference(last or first)[1]))

        def add_text_length(text: str) -> None:
            self.text_length += string_lengths.get(text, 0) if cell.get("t") == "s" else 0

        parser = expat.ParserCreate()
        parser.CharacterDataHandler = add_text_length if string_lengths else None
        parser.StartElementHandler = start_element
        parser.Parse(archive.read(path), True)
        self.cell_count = row_count * column_count


def find_sheet_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    paths = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        attributes = {key.rpartition("}")[2]: value for key, value in sheet.items()}
        paths[attributes["name"]] = posixpath.join("/xl", targets[attributes["id"]]).lstrip("/")
    return paths


def read_shared_string_lengths(archive: zipfile.ZipFile) -> dict[str, int]:
    """Return the length of each long shared string, by its index."""
    if "xl/sharedStrings.xml" not in archive.namelist():
        return {}
    strings = ElementTree.fromstring(archive.read("xl/sharedStrings.xml"))
    lengths = (sum(map(len, string.itertext())) for string in strings)
    return {str(index): length for index, length in enumerate(lengths) if length > 500}


def replace_new_errors(archive: zipfile.ZipFile) -> bytes:
    """Return the workbook with #N/A for each error value that fastexcel doesn't know."""
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as copy:
        for name in archive.namelist():
            content = archive.read(name)
            for error in _NEW_ERRORS.split():
                content = content.replace(f">#{error}<".encode(), b">#N/A<")
            copy.writestr(name, content)
    return output.getvalue()


def _read_paddings(archive: zipfile.ZipFile) -> dict[str | None, int]:
    """Return the number of zeros of each cell style whose format is all zeros."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    widths = {
        number_format.get("numFmtId"): len(code)
        for number_format in styles.iterfind("{*}numFmts/{*}numFmt")
        if set(code := number_format.get("formatCode", "")) == {"0"} and len(code) <= 40
    }
    format_ids = (style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(index): widths[key] for index, key in enumerate(format_ids) if key in widths}


def _parse_reference(reference: str) -> tuple[int, int]:
    letters = reference.rstrip("0123456789")
    return _parse_column_letters(letters), int(reference[len(letters) :]) - 1


@cache
def _parse_column_letters(letters: str) -> int:
    return sum((ord(c) - 64) * 26**power for power, c in enumerate(letters.upper()[:-8:-1])) - 1
