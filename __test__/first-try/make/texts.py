"""The samples that people type: configuration files and a small repository."""

CONFIGURATION = {
    "compose.yml": """\
# The shop, as it runs in staging
x-defaults: &defaults
  restart: always
  logging:
    driver: json-file

services:
  web:
    <<: *defaults
    image: shop/web:2.4.1 # bumped at each release
    ports:
      - "8080:80"
      - "8443:443"
  worker:
    <<: *defaults
    image: shop/worker:latest
    restart: on-failure
  db:
    image: postgres:16.2
    ports: ["5432:5432"]
""",
    "cluster.yaml": """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 3
  template:
    spec:
      containers:
        - name: api
          image: shop/api:1.9.0
          resources:
            limits: {cpu: 500m, memory: 512Mi}
        - name: proxy
          image: envoy:1.30
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  ports:
    - port: 80
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mailer
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: mailer
          image: shop/mailer:0.7.2
          args:
            - |
              send --all
              sleep 60
""",
    "openapi.yaml": """\
openapi: 3.0.3
info:
  title: Shop
  version: "1.10"
  description: >
    Orders and
    customers.
paths:
  /orders:
    get:
      responses:
        200: {description: The orders}
    post:
      responses:
        201: {description: Created}
        400: {description: Refused}
  /orders/{id}:
    parameters:
      - {name: id, in: path, required: true}
    get:
      responses:
        200: {description: The order}
        404: {description: No such order}
    delete:
      deprecated: true
      responses:
        204: {description: Gone}
""",
    "catalog.xml": """\
<?xml version="1.0" encoding="UTF-8"?>
<!-- Supplier feed -->
<catalog updated="2025-06-01">
  <product sku="0041" category="office">
    <name>Pens &amp; pencils</name>
    <price currency="EUR">4.50</price>
    <stock>120</stock>
  </product>
  <product sku="0107" category="office">
    <name><![CDATA[Paper <A4>]]></name>
    <price currency="EUR">6.25</price>
    <stock>0</stock>
  </product>
  <product sku="0230" category="kitchen">
    <name>Caf&#233; cups</name>
    <price currency="EUR">12.00</price>
    <stock>35</stock>
  </product>
  <product sku="0318" category="kitchen">
    <name>Kettle</name>
    <price currency="EUR">39.90</price>
    <stock>0</stock>
  </product>
</catalog>
""",
    "pom.xml": """\
<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <modelVersion>4.0.0</modelVersion>
  <artifactId>billing</artifactId>
  <dependencies>
    <dependency><artifactId>ledger</artifactId><version>2.10</version></dependency>
    <dependency><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope></dependency>
    <dependency><artifactId>pdf-writer</artifactId><version>3.0.1</version></dependency>
  </dependencies>
</project>
""",
    "pyproject.toml": """\
[project]
name = "forecast"
version = "0.8.0"
dependencies = [
  "pandas>=2.1", # tables
  "requests==2.31.0",
]

[project.optional-dependencies]
test = ["pytest>=8"]
""",
}

REPOSITORY = {
    ".git/HEAD": "ref: refs/heads/main\n",
    ".gitignore": "node_modules/\ndist/\n*.log\n",
    "package.json": """\
{
  "name": "storefront",
  "version": "1.4.2",
  "dependencies": {
    "dayjs": "^1.11.0",
    "left-pad": "^1.3.0",
    "zod": "^3.23.0"
  }
}
""",
    "README.md": "# Storefront\n\nSee [setup](docs/setup.md) and [billing](docs/billing.md).\n",
    "docs/setup.md": "# Setup\n\nTODO: describe the database.\nBack to [the start](../README.md), or [on](deploy.md).\n",
    "src/price.ts": """\
// TODO: round half to even
export function calcTotal(prices: number[]): number {
  return prices.reduce((sum, price) => sum + price, 0)
}

export function calcTotalWithTax(prices: number[]): number {
  return calcTotal(prices) * Number(process.env.TAX_RATE)
}
""",
    "src/cart.ts": """\
import { z } from 'zod'
import { calcTotal } from './price'

export const Cart = z.array(z.number())

export function checkout(cart: number[]) {
  console.log('checkout') // FIXME: remove
  // TODO: charge the card
  return { total: calcTotal(cart), key: process.env.PAYMENT_KEY }
}
""",
    "src/mail/send.js": """\
const dayjs = require('dayjs')

// TODO: retry
// TODO: attachments
module.exports = (to) => console.log(to, dayjs(), process.env.SMTP_HOST, process.env.PAYMENT_KEY)
""",
    "scripts/report.py": "# TODO: read the real figures\nprint('report')\n",
    "dist/bundle.js": "// TODO: built\nfunction calcTotal() { console.log(process.env.BUILD_ID) }\n",
    "node_modules/left-pad/index.js": "// TODO: theirs\nmodule.exports = (text) => text\n",
    "debug.log": "TODO calcTotal\n",
}
