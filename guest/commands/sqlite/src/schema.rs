//! The dot commands that describe a database.

use bstr::ByteSlice;
use sandkeep_command::{Result, bail};
use sandkeep_runtime::tick;
use sandkeep_sqlite::Connection;

use crate::dots::{refuse_options, take_option};
use crate::grid::width_of;
use crate::modes::{quoted_name, sql_name, write_sql};
use crate::session::{OrMessage, Session};

const SCREEN_COLUMNS: usize = 80;
/// The least and the most space between two names in a list.
const GAPS: (usize, usize) = (2, 5);

const IS_NOT_SYSTEM: &str = r"name NOT LIKE 'sqlite\_%' ESCAPE '\'";

pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The rows of a query, as text.
pub fn query<const WIDTH: usize>(database: &Connection, sql: &str) -> Result<Vec<[String; WIDTH]>> {
    let (mut statement, mut rows) = (database.prepare(sql).or_message()?, Vec::new());
    while let Some(mut row) = statement.step().or_message()? {
        rows.push(std::array::from_fn(|index| row.text(index).to_str_lossy().into_owned()));
    }
    Ok(rows)
}

fn schemas(database: &Connection) -> Result<Vec<String>> {
    Ok(query(database, "SELECT name FROM pragma_database_list")?.into_iter().map(|[name]| name).collect())
}

/// Sets names in as few rows as fit the screen, going down each column.
fn in_columns(names: &[String]) -> String {
    let widths_for = |rows: usize| -> Vec<_> {
        names.chunks(rows).map(|column| column.iter().map(|name| width_of(name)).max().unwrap_or(0)).collect()
    };
    let gap_for =
        |widths: &[usize]| SCREEN_COLUMNS.saturating_sub(widths.iter().sum()) / widths.len().saturating_sub(1).max(1);
    let rows = (1..names.len()).find(|&rows| gap_for(&widths_for(rows)) >= GAPS.0).unwrap_or(names.len());
    let widths = widths_for(rows.max(1));
    let line = |row: usize| {
        let cells = names.iter().skip(row).step_by(rows).zip(&widths);
        let padded = cells
            .map(|(name, width)| name.clone() + &" ".repeat(width - width_of(name) + gap_for(&widths).min(GAPS.1)));
        padded.collect::<String>().trim_end().to_owned() + "\n"
    };
    (0..rows).map(line).collect()
}

/// A statement with its semicolon, which must not fall within a comment.
fn ended(sql: &str) -> String {
    let ending = [";\n", "\n;\n", "*/;\n"]
        .into_iter()
        .find(|ending| sandkeep_sqlite::is_complete(format!("{sql}{ending}").as_bytes()));
    format!("{sql}{}", ending.unwrap_or(";\n"))
}

impl Session<'_> {
    pub async fn list_databases(&mut self) -> Result {
        let database = self.database()?;
        for schema in schemas(&database)? {
            let (path, is_read_only) = database.location(&schema).or_message()?;
            let access = if is_read_only { "r/o" } else { "r/w" };
            self.out.write(format!("{schema}: {} {access}\n", path.as_deref().unwrap_or("\"\""))).await?;
        }
        Ok(())
    }

    /// `.indexes` or `.tables`.
    pub async fn list_names(&mut self, are_indexes: bool, pattern: Option<&str>) -> Result {
        let (database, pattern, mut names) = (self.database()?, literal(pattern.unwrap_or("%")), Vec::new());
        let kind = if are_indexes { "type = 'index'" } else { "type IN ('table', 'view')" };
        for schema in schemas(&database)? {
            let prefix = if schema == "main" { String::new() } else { format!("{schema}.") };
            let condition = format!("{kind} AND {IS_NOT_SYSTEM} AND (tbl_name LIKE {pattern} OR name LIKE {pattern})");
            let sql = format!("SELECT name FROM {}.sqlite_schema WHERE {condition}", quoted_name(&schema));
            names.extend(query(&database, &sql)?.into_iter().map(|[name]| format!("{prefix}{name}")));
        }
        names.sort();
        self.out.write(in_columns(&names)).await
    }

    pub async fn print_schema(&mut self, mut words: Vec<&str>) -> Result {
        let users_only = if take_option(&mut words, "nosys") { IS_NOT_SYSTEM } else { "1" };
        refuse_options(&words)?;
        if words.len() > 1 {
            bail!("Usage: .schema [--nosys] [PATTERN]");
        }
        let (database, pattern) = (self.database()?, words.first().unwrap_or(&"%").to_ascii_lowercase());
        let operator = if pattern.contains(['*', '?', '[']) { "GLOB" } else { "LIKE" };
        for schema in schemas(&database)? {
            let prefix = if pattern.contains('.') { format!("{schema}.") } else { String::new() };
            let matches = format!("lower({} || tbl_name) {operator} {}", literal(&prefix), literal(&pattern));
            let source = format!("{}.sqlite_schema", quoted_name(&schema));
            let sql = format!(
                "SELECT name, sql FROM {source} WHERE sql NOT NULL AND {users_only} AND {matches} ORDER BY rowid"
            );
            for [name, mut sql] in query(&database, &sql)? {
                // The statement of a view or a virtual table does not show its columns.
                let columns = format!("SELECT name FROM pragma_table_info({}, {})", literal(&name), literal(&schema));
                if (sql.starts_with("CREATE VIEW") || sql.starts_with("CREATE VIRTUAL"))
                    && let Ok(columns) = query(&database, &columns)
                {
                    let columns: Vec<_> = columns.iter().map(|[column]| sql_name(column)).collect();
                    sql += &format!("\n/* {}({}) */", sql_name(&name), columns.join(","));
                }
                self.out.write(ended(&sql)).await?;
            }
        }
        Ok(())
    }

    async fn dump_rows(&self, database: &Connection, table: &str) -> Result {
        // Generated columns are not among these.
        let columns = query(database, &format!("SELECT name FROM pragma_table_info({}, 'main')", literal(table)))?;
        let columns: Vec<_> = columns.iter().map(|[name]| quoted_name(name)).collect();
        let mut statement =
            database.prepare(format!("SELECT {} FROM main.{}", columns.join(","), quoted_name(table))).or_message()?;
        let opening = format!("INSERT INTO {} VALUES(", sql_name(table));
        while let Some(mut row) = statement.step().or_message()? {
            for index in 0..row.width() {
                self.out.push(if index == 0 { &opening } else { "," });
                write_sql(&mut row, index, &mut self.out.buffer());
            }
            self.out.write(");\n").await?;
            tick().await;
        }
        Ok(())
    }

    async fn dump_objects(&self, database: &Connection, chosen: &str, has_schema: bool) -> Result {
        let select = |rest: &str| {
            query(database, &format!("SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL AND {chosen} AND {rest}"))
        };
        let print = |text: &str| self.out.push(if has_schema { text } else { "" });
        let tables = select("type = 'table' ORDER BY tbl_name = 'sqlite_sequence', rowid")?;
        let mut is_schema_writable = false;
        if tables.iter().any(|[_, sql]| sql.starts_with("CREATE VIRTUAL")) {
            print("/* WARNING: Script requires that SQLITE_DBCONFIG_DEFENSIVE be disabled */\n");
        }
        print("PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n");
        for [name, sql] in &tables {
            let is_virtual = sql.starts_with("CREATE VIRTUAL");
            if (is_virtual || name == "sqlite_sequence") && !std::mem::replace(&mut is_schema_writable, true) {
                print("PRAGMA writable_schema=ON;\n");
            }
            if is_virtual {
                let values = format!("'table',{0},{0},0,{1}", literal(name), literal(sql));
                print(&format!("INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES({values});\n"));
                continue;
            }
            match sql.strip_prefix("CREATE TABLE ") {
                _ if name == "sqlite_sequence" => {
                    print("CREATE TABLE IF NOT EXISTS sqlite_sequence(name,seq);\nDELETE FROM sqlite_sequence;\n")
                }
                _ if name == "sqlite_stat1" => print("ANALYZE sqlite_schema;\n"),
                _ if name.starts_with("sqlite_") => continue,
                Some(rest) if rest.starts_with(['"', '\'']) => {
                    print(&ended(&format!("CREATE TABLE IF NOT EXISTS {rest}")))
                }
                _ => print(&ended(sql)),
            }
            self.dump_rows(database, name).await?;
        }
        select("type != 'table' ORDER BY type DESC, rowid")?.iter().for_each(|[_, sql]| print(&ended(sql)));
        print(if is_schema_writable { "PRAGMA writable_schema=OFF;\nCOMMIT;\n" } else { "COMMIT;\n" });
        Ok(())
    }

    pub async fn dump(&mut self, mut words: Vec<&str>) -> Result {
        let has_schema = !take_option(&mut words, "data-only");
        let users_only = if take_option(&mut words, "nosys") { IS_NOT_SYSTEM } else { "1" };
        refuse_options(&words)?;
        let like = |pattern: &&str| {
            let pattern = format!(r"LIKE {} ESCAPE '\'", literal(pattern));
            let owner = r"o.name {} AND o.sql LIKE 'CREATE VIRTUAL%' AND instr(sqlite_schema.name, o.name || '_') = 1";
            format!(
                "name {pattern} OR EXISTS (SELECT 1 FROM sqlite_schema AS o WHERE {})",
                owner.replace("{}", &pattern)
            )
        };
        let patterns =
            if words.is_empty() { "1".to_owned() } else { words.iter().map(like).collect::<Vec<_>>().join(" OR ") };
        let database = self.database()?;
        // All tables are read as of one moment.
        database.execute("SAVEPOINT dump").or_message()?;
        let dumped = self.dump_objects(&database, &format!("{users_only} AND ({patterns})"), has_schema).await;
        dumped.and(database.execute("RELEASE dump").or_message())
    }
}
