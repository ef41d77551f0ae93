"""Works out ../samples/answers.json from the samples, with Python alone.

An answer has the lines that a task `prints`, and the contents of the files that it `writes`.
"""

import csv
import gzip
import io
import json
import re
import shutil
import sqlite3
import statistics
import tarfile
import tempfile
import tomllib
import zipfile
from collections import Counter, defaultdict
from datetime import datetime
from os.path import dirname, join, normpath, splitext
from pathlib import Path
from xml.etree import ElementTree

import yaml
from openpyxl import load_workbook

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
# A copy, since opening a database merges its write-ahead log into it.
FILES = Path(shutil.copytree(SAMPLES, tempfile.mkdtemp(), dirs_exist_ok=True))
answers = defaultdict(dict)


def prints(task, lines):
    answers[task]["prints"] = [str(line) for line in lines]
    assert answers[task]["prints"], task


def writes(task, files):
    answers[task]["writes"] = files


def text(name, encoding="utf-8-sig"):
    return (FILES / name).read_text(encoding)


def grouped(pairs, combine=sum):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return {key: combine(groups[key]) for key in sorted(groups)}


def listed(values, form=""):
    return [f"{key} {value:{form}}" for key, value in values.items()]


def records(rows):
    header, *rest = rows
    return [dict(zip(header, row)) for row in rest]


def sheets(name, data_only=True):
    book = load_workbook(FILES / name, data_only=data_only)
    return {sheet.title: [list(row) for row in sheet.values] for sheet in book}


def csv_rows(name, encoding="utf-8-sig", **dialect):
    return list(csv.reader(io.StringIO(text(name, encoding)), **dialect))


def csv_text(rows):
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(rows)
    return output.getvalue()


def answer_workbooks():
    sales = sheets("sales.xlsx")
    orders, customers, targets = map(records, sales.values())
    paid = grouped((o["Region"], o["Total"]) for o in orders if o["Status"] == "Paid")
    prints("revenue-by-region", listed(paid, ".2f"))
    prints("sheet-overview", (f"{name}: {len(rows) - 1} rows: {', '.join(rows[0])}" for name, rows in sales.items()))
    prints("months-from-xls", listed(grouped((f"{o['Date']:%Y-%m}", o["Total"]) for o in orders), ".2f"))
    tiers = {c["Name"]: c["Tier"] for c in customers}
    prints("tiers-from-ods", listed(grouped((tiers[o["Customer"]], o["Total"]) for o in orders), ".2f"))
    prints("commission", (f"{t['Region']} {round(paid[t['Region']] * t['Commission'])}" for t in targets))
    spend = Counter(grouped((o["Customer"], o["Total"]) for o in orders))
    prints("top-customers", (f"{name}|{total:.2f}" for name, total in spend.most_common(3)))
    writes("sheet-to-csv", {"customers.csv": csv_text(sales["Customers"])})
    march = [o["Quantity"] for o in orders if o["Date"].month == 3]
    prints("march-orders-from-xls", [f"{len(march)}|{sum(march)}"])

    budget, formulas = sheets("budget.xlsx")["Budget"], sheets("budget.xlsx", False)["Budget"]
    departments = {"Marketing": budget[3:6], "IT": budget[6:8], "People": budget[8:10]}
    prints("merged-departments", listed({name: sum(row[4] for row in rows) for name, rows in departments.items()}))
    prints("show-formulas", (f"{'ABCDE'[i]}11 {formulas[10][i]} {budget[10][i]}" for i in (2, 3, 4)))
    prints("over-budget", (f"{row[1]} {row[4]}" for row in budget[3:10] if row[4] > 0))

    staff, shifts = map(records, sheets("staff.xlsx").values())
    hired = {p["ID"]: f"{p['Hired']:%Y-%m-%d}" for p in staff}
    remote = sorted((p["ID"] for p in staff if p["Remote"]), key=hired.get)
    prints("longest-serving", (f"{person} {hired[person]}" for person in remote[:3]))
    hours = grouped((s["ID"], (s["End"] - s["Start"]).total_seconds() / 3600) for s in shifts)
    prints("shift-hours", listed(hours, ".2f"))
    prints("missing-emails", (p["ID"] for p in staff if not p["Email"]))
    teams = grouped(((p["Department"], p) for p in staff), list)
    payroll = [[name, len(team), sum(p["Salary"] for p in team)] for name, team in teams.items()]
    writes("write-summary-workbook", {"summary.xlsx": {"Payroll": [["Department", "Headcount", "Payroll"], *payroll]}})
    writes("split-by-department", {"teams.xlsx": {
        name: [["ID", "Hired"], *[[p["ID"], {"date": hired[p["ID"]]}] for p in team]] for name, team in teams.items()
    }})
    writes("workbook-to-database", {"hr.db": {"staff": [[p["ID"], hired[p["ID"]], p["Salary"]] for p in staff]}})

    stores = sheets("stores.xlsx")
    units = sum((Counter(dict(rows[1:])) for rows in stores.values()), Counter())
    writes("add-quarter-sheet", {"stores-q1.xlsx": {**stores, "Q1": [["Store", "Units"], *units.items()]}})
    prints("units-in-all-sheets", [units["York"]])
    prints("workbook-in-archive", [max(stores["Feb 2025"][1:], key=lambda row: row[1])[0]])


def table(database, name):
    cursor = sqlite3.connect(FILES / database).execute(f"SELECT * FROM {name}")
    return records([[column[0] for column in cursor.description], *cursor])


def answer_databases():
    customers, orders = table("shop.db", "customers"), table("shop.db", "orders")
    value = lambda order: order["quantity"] * order["unit_price"]
    values = lambda rows: [list(row.values()) for row in rows]
    prints("table-sizes", (f"{name} {len(rows)} {','.join(rows[0])}"
                           for name, rows in [("customers", customers), ("orders", orders)]))
    ids = {c["name"]: c["id"] for c in customers}
    theirs = [o for o in orders if o["customer_id"] == ids["O'Brien Supply"] and o["ordered_on"][6] in "234"]
    prints("customer-spend", [f"{len(theirs)} {sum(map(value, theirs)):.2f}"])
    raised = [o for o in orders if o["status"] == "open" and o["product"] in ("Lamp", "Cable")]
    prints("raise-prices", [len(raised)])
    writes("raise-prices", {"shop.db": {
        "customers": values(customers),
        "orders": values({**o, "unit_price": o["unit_price"] + 2 * (o in raised)} for o in orders),
    }})
    counts = Counter(o["customer_id"] for o in orders)
    countries = grouped((c["country"], counts[c["id"]]) for c in customers)
    writes("query-to-workbook", {"countries.xlsx": {"Countries": [["country", "orders"], *countries.items()]}})
    prints("never-ordered", (c["name"] for c in customers if not counts[c["id"]]))
    months = grouped((o["ordered_on"][:7], value(o)) for o in orders if o["status"] == "paid")
    prints("running-total", ["month,revenue,running", *(
        f"{month},{months[month]:.2f},{sum(months[m] for m in months if m <= month):.2f}" for month in months
    )])
    prints("orders-by-channel", listed(grouped((json.loads(o["details"])["channel"] + ":", 1) for o in orders)))
    gold = [[c["name"], c["country"]] for c in customers if c["tier"] == "Gold"]
    writes("export-gold-customers", {"gold.csv": csv_text([["name", "country"], *gold])})
    kept = [o for o in orders if o["status"] != "refunded"]
    prints("copy-without-refunds", ["ok", len(kept)])
    writes("copy-without-refunds", {"clean.db": {"customers": values(customers), "orders": values(kept)}})

    tickets = table("helpdesk.db", "tickets")
    assert len(tickets) == 30
    prints("open-tickets", [" ".join(str(t["id"]) for t in tickets if not t["closed_at"])])
    time = datetime.fromisoformat
    waits = ((t["priority"], (time(t["closed_at"]) - time(t["opened_at"])).total_seconds() / 3600)
             for t in tickets if t["closed_at"])
    prints("hours-to-close", listed(grouped(waits, statistics.mean), ".1f"))


def answer_csv():
    orders = records(csv_rows("orders.csv"))
    units = grouped((o["Product"], int(o["Quantity"])) for o in orders)
    prints("units-by-product", [*listed(units), orders[-1]["Order ID"]])
    prints("median-order", [round(statistics.median(int(o["Quantity"]) * float(o["Unit Price"]) for o in orders))])
    still_open = grouped(((o["Customer"], o["Order ID"]) for o in orders if o["Status"] == "Open"), list)
    prints("open-by-customer", (f"{name}|{len(ids)}|{min(ids)}" for name, ids in still_open.items()))

    invoices = records(csv_rows("invoices.csv"))
    amounts = {i["Invoice"]: float(re.sub("[$,]", "", i["Amount"])) for i in invoices}
    paid = {invoice: float(amount) for invoice, amount in csv_rows("payments.csv")[1:]}
    prints("overdue-total", [f"${sum(amounts[i['Invoice']] for i in invoices if i['Due'][0] in '123'):,.2f}"])
    prints("reconcile", listed({i: a - paid.get(i, 0) for i, a in amounts.items() if a != paid.get(i)}, ".2f"))
    unpaid = [amount for invoice, amount in amounts.items() if invoice not in paid]
    prints("unpaid-invoices", [f"{len(unpaid)}|{sum(unpaid):.2f}"])
    prints("urgent-invoices", (i["Invoice"] for i in invoices if "urgent" in i["Notes"]))

    bank = [(category, float(amount.replace(".", "").replace(",", ".")))
            for _, category, amount in csv_rows("bank.csv", "cp1252", delimiter=";")[1:]]
    prints("german-bank-statement", listed(grouped(bank), ".2f"))
    prints("bank-outgoings", listed(grouped((category, -amount) for category, amount in bank if amount < 0), ".2f"))

    header, *contacts = csv_rows("contacts.txt", "utf-16", delimiter="\t")
    unique = {}
    for name, email, *rest in contacts:
        unique.setdefault(email.strip().lower(), [name, email.strip().lower(), *rest])
    writes("dedupe-contacts", {"contacts.csv": csv_text([header, *unique.values()])})
    prints("contacts-by-city", listed(grouped((row[2] + ":", 1) for row in contacts)))
    prints("reorder-list", (row[0] for row in csv_rows("stock.csv")[3:-1] if int(row[2]) < int(row[3])))


def answer_archives():
    archive = zipfile.ZipFile(FILES / "export.zip")
    names = sorted(member.filename for member in archive.infolist() if not member.is_dir())
    prints("list-archive", names)
    prints("read-one-member", re.findall("Reference: (.*)", archive.read("export/Read me.txt").decode()))
    months = [archive.read(name).decode().splitlines(True) for name in names if name.endswith(".csv")]
    header = months[0][0]
    writes("combine-months", {"all.csv": header + "".join(line for month in months for line in month[1:])})
    regions = grouped(((line.split(",")[1], line) for line in months[0][1:]), "".join)
    writes("zip-by-region", {"regions.zip": {f"{region}.csv": header + rows for region, rows in regions.items()}})

    logs = tarfile.open(FILES / "logs.tar.gz")
    lines = "".join(logs.extractfile(member).read().decode() for member in logs if member.isfile())
    prints("errors-in-logs", listed(grouped((name, 1) for name in re.findall(r"ERROR service=(\w+)", lines))))
    times = re.findall(r"service=(\w+) took=(\d+)", gzip.open(FILES / "app-1.log.gz", "rt").read())
    prints("slowest-requests", listed(grouped(((name, int(took)) for name, took in times), max)))


def answer_configuration():
    services = yaml.safe_load(text("compose.yml"))["services"]
    prints("restart-policies", (f"{name} {s.get('restart', 'no')}" for name, s in services.items()))
    prints("service-images", (f"{name} {s['image']} {len(s.get('ports', []))}" for name, s in services.items()))
    writes("bump-image-keeping-comments", {"compose.yml": text("compose.yml").replace("2.4.1", "2.5.0")})

    def cluster(*replicas):
        documents = list(yaml.safe_load_all(text("cluster.yaml")))
        for deployment, count in zip(documents[::2], replicas):
            deployment["spec"]["replicas"] = count
        return documents

    containers = [(d["metadata"]["name"], c) for d in cluster()[::2] for c in d["spec"]["template"]["spec"]["containers"]]
    prints("containers-without-limits", (f"{name}/{c['name']}" for name, c in containers if "resources" not in c))
    prints("deployment-images", sorted(c["image"] for _, c in containers))
    writes("scale-deployments", {"cluster-peak.yaml": cluster(6, 4)})
    writes("edit-in-place", {"cluster.yaml": cluster(3, 5)})

    api = yaml.safe_load(text("openapi.yaml"))
    prints("list-endpoints", (f"{method.upper()} {path} {','.join(map(str, operation['responses']))}"
                              for path, item in api["paths"].items()
                              for method, operation in item.items() if method != "parameters"))
    writes("yaml-to-json", {"openapi.json": api})

    products = ElementTree.parse(FILES / "catalog.xml").getroot()
    prints("out-of-stock", (f"{p.get('sku')} {p.findtext('name')}" for p in products if p.findtext("stock") == "0"))
    worth = grouped((p.get("category"), float(p.findtext("price")) * int(p.findtext("stock"))) for p in products)
    prints("stock-value", reversed(listed(worth, ".2f")))
    prints("maven-dependencies", (f"{d.findtext('{*}artifactId')} {d.findtext('{*}version')}"
                                  for d in ElementTree.parse(FILES / "pom.xml").findall(".//{*}dependency")
                                  if d.findtext("{*}scope") != "test"))
    project = tomllib.loads(text("pyproject.toml"))["project"]
    prints("python-dependencies", project["dependencies"] + project["optional-dependencies"]["test"])


def answer_repository():
    everything = dict(sorted(json.loads(text("repository.json")).items()))
    ours = {path: body for path, body in everything.items() if not re.search(r"^(\.git|dist|node_modules)/|\.log$", path)}
    lines = [(path, number, line) for path, body in ours.items() for number, line in enumerate(body.splitlines(), 1)]
    todos = Counter(path for path, _, line in lines if re.search("TODO|FIXME", line))
    prints("count-todos", (f"{path}:{count}" for path, count in todos.items()))
    prints("environment-variables", sorted(set(re.findall(r"process\.env\.(\w+)", "".join(ours.values())))))
    prints("stray-logging", (f"{path}:{number}" for path, number, line in lines if "console.log(" in line))
    writes("rename-function", {
        f"repository/{path}": re.sub(r"\bcalcTotal\b", "sumPrices", body) if path in ours else body
        for path, body in everything.items() if "calcTotal" in body
    })
    writes("zip-sources", {"source.zip": ours})
    package = json.loads(ours["package.json"])
    sources = "".join(body for path, body in ours.items() if path.startswith("src/"))
    prints("unused-dependencies", (name for name in package["dependencies"] if f"'{name}'" not in sources))
    prints("broken-links", (f"{path} -> {link}" for path, _, line in lines if path.endswith(".md")
                            for link in re.findall(r"\]\((.*?)\)", line)
                            if normpath(join(dirname(path), link)) not in ours))
    code = ((splitext(path)[1], 1) for path, _, _ in lines if path.startswith(("src/", "scripts/")))
    prints("lines-by-language", listed(grouped(code)))
    del package["dependencies"]["left-pad"]
    writes("release", {"repository/package.json": {**package, "version": "1.5.0"}})


answer_workbooks()
answer_databases()
answer_csv()
answer_archives()
answer_configuration()
answer_repository()
entries = (f"{json.dumps(task)}: {json.dumps(answer, ensure_ascii=False)}" for task, answer in answers.items())
(SAMPLES / "answers.json").write_text("{\n" + ",\n".join(entries) + "\n}\n")
shutil.rmtree(FILES)
