"""Makes the files in ../samples with LibreOffice, openpyxl, sqlite3, zip and tar.

    pip install openpyxl pyyaml && python3 files.py && python3 answers.py

All the data is invented. The CSV files are written by Python, in the forms that Excel saves.
"""

import csv
import json
import random
import shutil
import subprocess
import tempfile
from datetime import date, datetime, timedelta
from pathlib import Path

from openpyxl import Workbook

from texts import CONFIGURATION, REPOSITORY

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
SCRATCH = Path(tempfile.mkdtemp())
chance = random.Random(2025)

CUSTOMERS = [
    ("Acme, Inc.", "US", "Gold"),
    ("Müller & Söhne", "DE", "Silver"),
    ("Café Lumière", "FR", "Gold"),
    ("O'Brien Supply", "IE", "Bronze"),
    ('The "Best" Shop', "US", "Silver"),
    ("東京商事", "JP", "Gold"),
    ("Nordvik AS", "NO", "Bronze"),
    ("Dormant Ltd", "GB", "Bronze"),
]
PRICES = {"Desk": 349.5, "Chair": 129.99, "Lamp": 24.25, "Server": 1899.0, "Cable": 4.75}
REGIONS = ["East", "North", "South", "West"]
ORDER_HEADER = ["Order ID", "Date", "Customer", "Region", "Product", "Quantity", "Unit Price", "Status"]


def invent_order(number):
    product = chance.choice(list(PRICES))
    return [
        1001 + number,
        date(2025, 1, 1) + timedelta(days=number * 3 // 2),
        chance.choice(CUSTOMERS[:-1])[0],
        chance.choice(REGIONS),
        product,
        chance.randint(1, 14),
        PRICES[product],
        chance.choice(["Paid", "Paid", "Paid", "Open", "Refunded"]),
    ]


ORDERS = [invent_order(number) for number in range(120)]


def run(*command, folder=SCRATCH, text=None):
    subprocess.run(command, cwd=folder, input=text, text=True, check=True, stdout=subprocess.DEVNULL)


def write_csv(path, rows, encoding="utf-8", **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def workbook(sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def save_with_libreoffice(book, name, formats):
    """LibreOffice works out the formulas, and saves their values with them."""
    book.save(SCRATCH / name)
    for extension in formats:
        profile = f"-env:UserInstallation=file://{SCRATCH}/profile"
        run("soffice", profile, "--headless", "--convert-to", extension, "--outdir", SAMPLES, name)


def make_workbooks():
    orders = [[*order, f"=F{row}*G{row}"] for row, order in enumerate(ORDERS, 2)]
    sales = workbook({
        "Orders": [[*ORDER_HEADER, "Total"], *orders],
        "Customers": [("Name", "Country", "Tier"), *CUSTOMERS],
        "Sales Targets": [
            ("Region", "Target", "Commission"),
            *zip(REGIONS, [90000, 120000, 60000, 100000], [0.05, 0.075, 0.04, 0.06]),
        ],
    })
    for cell in sales["Orders"]["I"][1:]:
        cell.number_format = '"$"#,##0.00'
    for cell in sales["Sales Targets"]["C"][1:]:
        cell.number_format = "0.0%"
    save_with_libreoffice(sales, "sales.xlsx", ["xlsx", "xls", "ods"])

    lines = [("Marketing", "Ads"), (None, "Events"), (None, "Print"), ("IT", "Cloud"), (None, "Laptops"),
             ("People", "Training"), (None, "Hiring")]
    costs = [[*line, chance.randint(20, 90) * 100, chance.randint(2000, 9000), f"=D{row}-C{row}"]
             for row, line in enumerate(lines, 4)]
    budget = workbook({"Budget": [
        ["Budget 2025, first half"], [], ["Department", "Item", "Planned", "Actual", "Variance"], *costs,
        ["Total", None, "=SUM(C4:C10)", "=SUM(D4:D10)", "=SUM(E4:E10)"],
    ]})
    for cells in ["A1:E1", "A4:A6", "A7:A8", "A9:A10"]:
        budget["Budget"].merge_cells(cells)
    save_with_libreoffice(budget, "budget.xlsx", ["xlsx"])

    staff = [[f"{number * 37:05}", f"Employee {number}", chance.choice(["Sales", "Finance", "R&D"]),
              date(2018, 1, 1) + timedelta(days=chance.randint(0, 2500)), chance.randint(420, 1300) * 100,
              chance.random() < 0.4, None if number % 6 == 0 else f"e{number}@example.com"]
             for number in range(1, 25)]
    shifts = []
    for day in range(18):
        start = datetime(2025, 3, 1 + day, chance.choice([6, 9, 22]), chance.choice([0, 15, 30]))
        shifts.append([staff[day % 3][0], start, start + timedelta(minutes=chance.randint(24, 38) * 15)])
    workbook({
        "Staff": [["ID", "Name", "Department", "Hired", "Salary", "Remote", "Email"], *staff],
        "Shifts": [["ID", "Start", "End"], *shifts],
    }).save(SAMPLES / "staff.xlsx")

    workbook({
        month: [["Store", "Units"], *[[store, chance.randint(50, 900)] for store in ["Leeds", "York", "Bath"]]]
        for month in ["Jan 2025", "Feb 2025", "Mar 2025"]
    }).save(SAMPLES / "stores.xlsx")


def make_csv_files():
    write_csv(SAMPLES / "orders.csv", [ORDER_HEADER, *ORDERS], "utf-8-sig")

    invoices, payments = [], []
    for number in range(1, 31):
        amount = chance.randint(2000, 480000) / 100
        due = date(2025, 1, 5) + timedelta(days=number * 6)
        note = chance.choice(["", "", "Call first,\nthen email", 'Marked "urgent"'])
        invoices.append([f"INV-{number:03}", chance.choice(CUSTOMERS)[0], f"{due.month}/{due.day}/{due.year}",
                         f"${amount:,.2f}", note])
        if number % 5:
            payments.append([f"INV-{number:03}", f"{amount - (10 if number % 7 == 0 else 0):.2f}"])
    write_csv(SAMPLES / "invoices.csv", [["Invoice", "Customer", "Due", "Amount", "Notes"], *invoices], "utf-8-sig")
    write_csv(SAMPLES / "payments.csv", [["Invoice", "Paid"], *payments])

    bank = [[f"{1 + number:02}.03.2025", chance.choice(["Büro", "Gebühren", "Miete", "Umsätze"]),
             f"{chance.randint(-250000, 250000) / 100:,.2f}".translate(str.maketrans(",.", ".,"))]
            for number in range(28)]
    write_csv(SAMPLES / "bank.csv", [["Datum", "Kategorie", "Betrag"], *bank], "cp1252", delimiter=";")

    contacts = [[f"Contact {number}", chance.choice(["{}@example.com", "{}@EXAMPLE.com "]).format(f"c{number % 17}"),
                 chance.choice(["Zürich", "São Paulo", "Kraków"]), f"0{chance.randint(1000, 9999)}"]
                for number in range(24)]
    write_csv(SAMPLES / "contacts.txt", [["Name", "Email", "City", "Postcode"], *contacts], "utf-16", delimiter="\t")

    stock = [[f"{number * 13:04}", f"Part {number}", chance.randint(0, 60), 20] for number in range(1, 16)]
    write_csv(SAMPLES / "stock.csv", [
        ["Stock report", "", "", ""], ["", "", "", ""], ["SKU", "Item", "On hand", "Reorder at"], *stock,
        ["", "", "", ""],
    ], "utf-8-sig")


def make_databases():
    ids = {customer[0]: number for number, customer in enumerate(CUSTOMERS, 1)}
    write_csv(SCRATCH / "customers.csv", [[ids[customer[0]], *customer] for customer in CUSTOMERS])
    write_csv(SCRATCH / "orders.csv", [
        [number, ids[customer], day, product, quantity, price, status.lower(),
         json.dumps({"channel": chance.choice(["web", "phone", "partner"])})]
        for number, day, customer, _, product, quantity, price, status in ORDERS
    ])
    run("sqlite3", SAMPLES / "shop.db", text="""
PRAGMA page_size = 1024;
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, country TEXT, tier TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, ordered_on TEXT,
  product TEXT, quantity INTEGER, unit_price REAL, status TEXT, details TEXT);
CREATE INDEX orders_by_customer ON orders (customer_id);
.import --csv customers.csv customers
.import --csv orders.csv orders
""")

    subjects = ["Refund not received", "Cannot log in", "Invoice is wrong", "Asking for a refund", "Late delivery"]
    tickets = []
    for number in range(1, 31):
        opened = datetime(2025, 4, 1) + timedelta(hours=number * 11)
        closed = "NULL" if number % 4 == 0 else f"'{opened + timedelta(minutes=chance.randint(30, 5000))}'"
        priority = chance.choice(["high", "normal", "low"])
        tickets.append(f"INSERT INTO tickets VALUES ({number}, '{chance.choice(subjects)}', '{priority}', "
                       f"'{opened}', {closed});")
    # Copied while it is open, so the last ten tickets are only in the write-ahead log.
    run("sqlite3", "helpdesk.db", text="\n".join([
        "PRAGMA page_size = 1024; PRAGMA journal_mode = WAL;",
        "CREATE TABLE tickets (id INTEGER PRIMARY KEY, subject TEXT, priority TEXT, opened_at TEXT, closed_at TEXT);",
        *tickets[:20], "PRAGMA wal_checkpoint(TRUNCATE); BEGIN;", *tickets[20:], "COMMIT;",
        f".shell cp helpdesk.db helpdesk.db-wal {SAMPLES}", "",
    ]))


def make_archives():
    for month in range(1, 7):
        rows = [[order[0], order[3], order[4], order[5]] for order in ORDERS if order[1].month == month]
        write_csv(SCRATCH / f"export/months/2025-{month:02}.csv", [["id", "region", "product", "quantity"], *rows])
    (SCRATCH / "export/Read me.txt").write_text("Exported on 2025-07-01.\nReference: EXP-7741\n")
    shutil.copy(SAMPLES / "stores.xlsx", SCRATCH / "export/Store figures.xlsx")
    run("zip", "-r", SAMPLES / "export.zip", "export")

    (SCRATCH / "logs").mkdir()
    for day in range(1, 4):
        (SCRATCH / f"logs/app-{day}.log").write_text("".join(
            f"2025-05-0{day}T{minute // 6:02}:{minute % 6}0:00Z {chance.choice(['INFO', 'INFO', 'WARN', 'ERROR'])} "
            f"service={chance.choice(['auth', 'billing', 'search'])} took={chance.randint(3, 900)}ms\n"
            for minute in range(60)
        ))
    run("tar", "--owner=0", "--group=0", "-czf", SAMPLES / "logs.tar.gz", "logs")
    run("gzip", "-k", "logs/app-1.log")
    shutil.copy(SCRATCH / "logs/app-1.log.gz", SAMPLES)


shutil.rmtree(SAMPLES, ignore_errors=True)
SAMPLES.mkdir()
make_workbooks()
make_csv_files()
make_databases()
make_archives()
for name, text in CONFIGURATION.items():
    (SAMPLES / name).write_text(text)
# One file, since git would not store a .git folder, or the files that it is told to ignore.
(SAMPLES / "repository.json").write_text(json.dumps(REPOSITORY, indent=2) + "\n")
shutil.rmtree(SCRATCH)
