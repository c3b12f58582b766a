"""Convert each sheet of an .xlsx workbook to the text of a CSV."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from typing import Any

from ...common import numbers
from ...common.errors import InputError
from ...common.metric import parse_unit_direction
from ...common.text import one_line
from ...common.values import choices_hint
from .header import MAX_COLUMNS, UNUSED_HEADING

MAX_UNPACKED_MIB = 32
MAX_CELLS = 2_000_000
_ZIP, _OLD_OR_LOCKED = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_RANGE = re.compile(rb'<(?:\w+:)?(?:mergeCell|hyperlink) [^>]{0,300}?\bref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_AS_CSV = "Save the table as CSV"


def recognises(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_OR_LOCKED))


def read(data: bytes, only: str | None = None, decimal: str | None = None) -> dict[str, str]:
    """Return the visible sheets by title, or just the one that `only` names."""
    if data.startswith(_OLD_OR_LOCKED):
        raise InputError(
            "it is an .xls workbook, or has a password. Save it as .xlsx without a password, or as CSV", code="not-xlsx"
        )
    formulas = _load(data, results=False)
    sheets = [sheet for sheet in formulas.worksheets if sheet.sheet_state == "visible"]
    if only is not None:
        sheets = [sheet for sheet in formulas.worksheets if sheet.title.strip().casefold() == only.strip().casefold()]
        if not sheets:
            raise InputError(
                f"it has no sheet named '{only}'. {choices_hint(only, formulas.sheetnames)}", code="unknown-sheet"
            )
    cells = {sheet.title: _list_filled_cells(sheet) for sheet in sheets}
    computed = any(cell.data_type == "f" for filled in cells.values() for cell in filled)
    results = _load(data, results=True) if computed else formulas
    return {title: _convert_sheet(results[title], filled, decimal or ".") for title, filled in cells.items()}


def _load(data: bytes, results: bool) -> Any:
    # openpyxl takes half a second to import, and a CSV does not need it.
    import openpyxl

    try:
        _require_small(zipfile.ZipFile(io.BytesIO(data)))
        with warnings.catch_warnings():
            # openpyxl warns about styles and extensions that it could not write back.
            warnings.simplefilter("ignore")
            return openpyxl.load_workbook(io.BytesIO(data), data_only=results, keep_links=False)
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise InputError(
            f"it is a damaged workbook ({str(error)[:100]}). Open it and save it again", code="damaged"
        ) from None


def _require_small(archive: zipfile.ZipFile) -> None:
    from openpyxl.worksheet.cell_range import CellRange

    if not any(name.endswith("workbook.xml") for name in archive.namelist()):
        raise InputError("it is a zip file, but not an .xlsx workbook. Save it as .xlsx or CSV", code="not-xlsx")
    parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
    if sum(part.file_size for part in parts) > MAX_UNPACKED_MIB * 2**20:
        raise InputError(
            f"unpacked, it is larger than the limit of {MAX_UNPACKED_MIB} MiB. {_AS_CSV}", code="too-large"
        )
    # openpyxl makes an object of every cell in such a range.
    sizes = [CellRange(found.decode()).size for part in parts for found in _RANGE.findall(archive.read(part))]
    if sum(size["rows"] * size["columns"] for size in sizes) > MAX_CELLS // 4:
        raise InputError(
            f"it has more than {MAX_CELLS // 4:,} merged or linked cells. {_AS_CSV}", code="too-many-merged"
        )


def _list_filled_cells(sheet: Any) -> list[Any]:
    # iter_rows would create every cell up to the last one that has a colour or a border.
    return [cell for cell in sheet._cells.values() if cell.value is not None]


def _convert_sheet(sheet: Any, filled: list[Any], decimal: str) -> str:
    texts = {}
    for written in filled:
        cell = sheet.cell(written.row, written.column)
        # A formula whose result is empty text has the type str.
        if cell.value is None and cell.data_type != "str":
            raise InputError(
                f"sheet '{sheet.title}': the formula in {cell.coordinate} has no saved result. "
                "Open the workbook in a spreadsheet program and save it again",
                code="unsaved-formula",
            )
        texts[cell.row, cell.column] = _convert_cell(cell, decimal)
    for merged in sheet.merged_cells.ranges:
        # A name that spans rows applies to each of them. A name that spans columns is a title.
        text = texts.get((merged.min_row, merged.min_col), "")
        if not isinstance(sheet.cell(merged.min_row, merged.min_col).value, float):
            texts |= {(row, merged.min_col): text for row in range(merged.min_row, merged.max_row + 1)}
    rows: dict[int, dict[int, str]] = {}
    for (row, column), text in texts.items():
        if text and not (column > MAX_COLUMNS and UNUSED_HEADING.fullmatch(text)):
            rows.setdefault(row, {})[column] = text
    if sum(max(cells) for cells in rows.values()) > MAX_CELLS:
        raise InputError(f"sheet '{sheet.title}' has more than {MAX_CELLS:,} cells. {_AS_CSV}", code="too-large")
    out = io.StringIO()
    lines = (rows.get(row, {}) for row in range(1, max(rows, default=0) + 1))
    csv.writer(out, lineterminator="\n").writerows(
        [cells.get(column, "") for column in range(1, max(cells, default=0) + 1)] for cells in lines
    )
    return out.getvalue()


def _convert_cell(cell: Any, decimal: str) -> str:
    value = cell.value
    if isinstance(value, datetime.time) and re.search(r"^\[?m|^\[h|ss\.0", cell.number_format):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.time) and "s" not in cell.number_format:
        # Excel takes a typed 1:30 for hours and minutes, whatever was meant.
        return f"{value.hour}:{value.minute:02}"
    if isinstance(value, datetime.timedelta):
        return f"{_format_number(value.total_seconds(), decimal)} s"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else one_line(value).strip()
    if "%" in cell.number_format:
        return f"{_format_number(100 * value, decimal)}%"
    # A format such as 0.0 "ms" may be all that names the unit.
    suffix = re.fullmatch(r"[#0,.]*[#0]([^;,]+)(;.*)?", cell.number_format)
    if suffix and parse_unit_direction(unit := re.sub(r'["\\]', "", suffix[1]).strip()):
        return f"{_format_number(value, decimal)} {unit}"
    # A kernel 5.10 is stored as 5.1, with a format that shows the zero.
    if (shown := re.fullmatch(r"0\.(0+)", cell.number_format)) and round(value, len(shown[1])) == value:
        return _format_number(value, decimal, f".{len(shown[1])}f")
    return _format_number(value, decimal)


def _format_number(value: float, decimal: str, form: str = ".15g") -> str:
    text = f"{value:{form}}"
    # A numeric cell is not ambiguous. Add a zero so that 1.234 is not read as thousands later.
    return (f"{text}0" if numbers.is_ambiguous(text) else text).replace(".", decimal)
