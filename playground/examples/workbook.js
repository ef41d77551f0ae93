import { DatabaseSync } from 'node:sqlite'
import XLSX from 'xlsx'

await shell`rm -f shop.db; sqlite3 shop.db '.import --csv customers.csv customers'`
using db = new DatabaseSync('shop.db')
const cities = db.prepare(`
  SELECT city, count(*) AS customers, sum(spent) AS spent
  FROM customers GROUP BY city ORDER BY spent DESC LIMIT 3`).all()

XLSX.writeFile(XLSX.utils.book_new(XLSX.utils.json_to_sheet(cities), 'Cities'), 'cities.xlsx')
attach('cities.xlsx')
return csv.stringify(cities)
