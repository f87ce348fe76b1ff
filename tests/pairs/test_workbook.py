import zipfile
from datetime import date, datetime, time, timedelta
from io import BytesIO
from pathlib import Path

import pytest
from openpyxl import Workbook

from s2s.errors import Refusal
from s2s.pairs import limits, read_pairs, read_pairs_file

SHEET = "xl/worksheets/sheet1.xml"


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    stream = BytesIO()
    book.save(stream)
    return stream.getvalue()


def with_sheet_edited(old, new):
    stream = BytesIO()
    original = zipfile.ZipFile(BytesIO(saved(workbook(["cat", "chat"], ["dog", "chien"]))))
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as edited:
        for part in original.namelist():
            content = original.read(part)
            assert part != SHEET or old in content
            edited.writestr(part, content.replace(old, new) if part == SHEET else content)
    return stream.getvalue()


def test_a_table_under_a_title_keeps_the_sheets_row_numbers():
    book = workbook(["Animals"], [], [None, "English", "French"], [None, "cat", "chat"], [None, "dog"])
    pairs = read_pairs(saved(book))
    assert (pairs.sources, pairs.targets, pairs.columns) == (["cat"], ["chat"], (1, 2))
    assert [row.line for row in pairs.left_out] == [1, 3, 5]


def test_a_cover_sheet_is_passed_over():
    book = workbook(["Read me"])
    book.create_sheet("Words").append(["cat", "chat"])
    pairs = read_pairs(saved(book), header=False)
    assert (pairs.sources, pairs.notes) == (["cat"], ["Of the workbook's 2 sheets, only “Words” was read."])


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        ("007", "@", "007"),
        ("NA", "General", "NA"),
        (True, "General", "TRUE"),
        (0, "General", "0"),
        (12.0, "General", "12"),
        (0.1 + 0.2, "General", "0.3"),
        (7, "000", "007"),
        (5551234, "000-0000", "555-1234"),
        (2.5, "0", "3"),
        (-1234.5, "#,##0.00", "-1,234.50"),
        (-5, '"$"#,##0_);[Red]\\("$"#,##0\\)', "($5)"),
        (5, "0.00\\ [$€-407]", "5.00 €"),
        (0.125, "0.0%", "12.5%"),
        (12345, "0.00E+00", "1.23E+04"),
        (date(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
        (date(2024, 3, 5), "dd/mm/yyyy", "05/03/2024"),
        (date(2024, 3, 5), "[$-409]mmmm\\ d\\,\\ yyyy;@", "March 5, 2024"),
        (date(2024, 3, 5), 'yyyy"년" m"월" d"일"', "2024년 3월 5일"),
        (datetime(2024, 3, 5, 9, 7), "yyyy-mm-dd hh:mm:ss", "2024-03-05 09:07:00"),
        (date(2024, 3, 5), "[$-de-DE]d. mmmm", "5. März"),
        (date(2024, 3, 5), '[$-411]ggge"年"m"月"d"日"', "2024-03-05"),
        (time(15, 4), "h:mm AM/PM", "3:04 PM"),
        (timedelta(hours=26, minutes=5), "[h]:mm:ss", "26:05:00"),
    ],
)
def test_cells_are_read_as_excel_shows_them(value, number_format, shown):
    book = workbook([value, "target"])
    book.active["A1"].number_format = number_format
    assert read_pairs(saved(book), header=False).sources == [shown]


def test_a_workbook_by_libreoffice_is_read_as_libreoffice_shows_it():
    """The CSV is LibreOffice's own export of the workbook, with each cell as shown."""
    files = Path(__file__).parent / "files"
    read, shown = (read_pairs_file(files / f"libreoffice.{kind}").sources for kind in ("xlsx", "csv"))
    assert len(shown) == 38
    assert read == [text.replace("Март", "март") for text in shown]  # Babel gives it no capital


@pytest.mark.parametrize(
    ("value", "built_in", "shown"),
    [(45356, 31, "2024-03-05"), (45356, 55, "2024-03-05"), (0.75, 33, "18:00:00")],
)
def test_the_built_in_dates_of_korean_excel_are_dates(value, built_in, shown):
    book = workbook([value, "target"])
    book.active["A1"].number_format = "0"
    book.active["A1"]._style.numFmtId = built_in
    pairs = read_pairs(saved(book))
    assert pairs.sources == [shown]
    assert "A1" in pairs.notes[0]


def test_a_sheet_that_declares_too_few_rows_is_read_whole():
    assert read_pairs(with_sheet_edited(b'ref="A1:B2"', b'ref="A1"')).sources == ["cat", "dog"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'ref="A1:B2"', b'ref="A1:XFD1048576"', "spans more than"),
        (b'<row r="2"', b'<row r="900000000"', "spans more than"),
        (b"</sheetData>", b"<row></row>" * (limits.MAX_ROWS + 1) + b"</sheetData>", "250,000 pairs"),
        (b"</sheetData>", b"</broken>", "damaged"),
    ],
    ids=["declared", "distant row", "many rows", "broken XML"],
)
def test_refused_sheets(old, new, message):
    with pytest.raises(Refusal, match=message):
        read_pairs(with_sheet_edited(old, new))


def test_a_workbook_that_unpacks_to_far_more_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(Refusal, match="Unpacked"):
        read_pairs(with_sheet_edited(b"<sheetData>", b"<sheetData>" + b" " * 100_000))


def test_a_truncated_workbook_is_refused():
    with pytest.raises(Refusal, match="damaged"):
        read_pairs(saved(workbook(["cat", "chat"]))[:-100])
