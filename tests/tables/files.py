"""Small files, and what tests ask of the tables read from them."""

import csv
import io
import zipfile

import openpyxl
import pyarrow.parquet as pq


def as_csv(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(rows, before=None, after=None, merge=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, cells in {**(before or {}), "Data": rows, **(after or {})}.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    if merge:
        book["Data"].merge_cells(merge)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def as_percent_workbook(rows):
    """Its first column shows 25% and stores 0.25."""
    book, content = openpyxl.load_workbook(io.BytesIO(as_workbook(rows))), io.BytesIO()
    for cell in book["Data"]["A"]:
        cell.number_format = "0.0%"
    book.save(content)
    return content.getvalue()


def as_parquet(data, **options):
    content = io.BytesIO()
    pq.write_table(data, content, **options)
    return content.getvalue()


def as_zip(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def codes(table):
    return [notice.code for notice in table.profile.notices]


def message(table, code):
    return " ".join(notice.message for notice in table.profile.notices if notice.code == code)


def values(table, name="x"):
    return table.data[name].to_pylist()


def column(table, name="x"):
    return table.profile.column(name, "test")
