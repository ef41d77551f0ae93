"""Makes the samples in this folder. It needs openpyxl, xlwt and LibreOffice; the tests need none of them."""

import datetime
import os
import shutil
import sqlite3
import subprocess
import tempfile

import openpyxl
import xlwt
from openpyxl.utils.datetime import CALENDAR_MAC_1904

ORDERS = [
    ["Order", "Customer", "Date", "Qty", "Price", "Paid"],
    [1001, "Müller & Söhne", datetime.date(2024, 1, 15), 3, 1200.5, True],
    [1002, 'The "Nut", Inc.', datetime.date(2024, 2, 29), 10, 0.25, False],
    [1003, "東京商事", datetime.datetime(2024, 12, 31, 13, 30), None, 80.25, True],
]


def with_openpyxl(path, is_1904=False):
    book = openpyxl.Workbook()
    if is_1904:
        book.epoch = CALENDAR_MAC_1904
    orders = book.active
    orders.title = "Orders"
    for row in ORDERS:
        orders.append(row)
    for cell in orders["E"][1:]:
        cell.number_format = "#,##0.00"
    report = book.create_sheet("Q1 report")
    report["A1"] = "Sales by region"
    report.merge_cells("A1:C1")
    for row in [[], ["Region", "Month", "Amount"], ["North", "Jan", 10], [None, "Feb", 20.5], ["Total", None, "=SUM(C4:C5)"]]:
        report.append(row)
    report.merge_cells("A4:A5")
    odd = book.create_sheet("Odd")
    odd.sheet_state = "hidden"
    odd.append(["=1/0", "007", datetime.time(8, 15), datetime.timedelta(hours=30), "two\nlines", "=Orders!A2&\";\""])
    book.save(path)


def with_xlwt(path):
    book = xlwt.Workbook()
    orders = book.add_sheet("Orders")
    for row, values in enumerate(ORDERS):
        for column, value in enumerate(values):
            style = xlwt.easyxf(num_format_str="YYYY-MM-DD" if isinstance(value, datetime.date) else "General")
            orders.write(row, column, value, style)
    book.save(path)


def with_libreoffice(source):
    with tempfile.TemporaryDirectory() as folder:
        for ending in ["xlsx", "xls", "ods"]:
            subprocess.run(["soffice", "--headless", "--convert-to", ending, "--outdir", folder, source], check=True)
            shutil.copy(os.path.join(folder, f"openpyxl.{ending}"), f"libreoffice.{ending}")


def left_open(name, journal_mode, ending, more_rows=0):
    """Copies a database as a crash would leave it: rows are committed, and a change of all of them is not."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, name)
        database = sqlite3.connect(path, isolation_level=None)
        database.executescript(f"""
            PRAGMA page_size = 512; PRAGMA cache_size = 1; PRAGMA journal_mode = {journal_mode};
            CREATE TABLE notes(text); INSERT INTO notes VALUES ('one'), ('two'), ('three');
            {"INSERT INTO notes VALUES (hex(zeroblob(150)));" * more_rows}
            BEGIN; UPDATE notes SET text = hex(zeroblob(2000));
        """)
        for each in ["", ending]:
            shutil.copy(path + each, name + each)


with_openpyxl("openpyxl.xlsx")
with_openpyxl("openpyxl-1904.xlsx", is_1904=True)
with_xlwt("xlwt.xls")
with_libreoffice("openpyxl.xlsx")
left_open("wal.db", "WAL", "-wal")
left_open("journal.db", "DELETE", "-journal")
# With more rows than the cache holds, the change reaches pages that were committed.
left_open("torn.db", "DELETE", "-journal", more_rows=5)
