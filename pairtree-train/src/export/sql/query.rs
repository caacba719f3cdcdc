//! Named values, laid out as steps of a query so that each is worked out once for a row.

use std::collections::BTreeSet;

use super::Dialect;
use crate::{Error, Result};

/// MySQL nests 63 queries, and a step of a `WITH` counts as one.
const MYSQL_STEPS: usize = 60;
const SQL_SERVER_CASES: usize = 10;

pub(super) struct Query {
    pub dialect: Dialect,
    values: Vec<Value>,
}

struct Value {
    name: String,
    sql: String,
    /// The earlier values that it reads.
    reads: BTreeSet<usize>,
    step: usize,
}

impl Query {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, values: Vec::new() }
    }

    /// Names a value that reads the table's own columns.
    pub fn read(&mut self, hint: &str, sql: String) -> String {
        self.add(hint, sql, BTreeSet::new())
    }

    /// Names a value that reads other values. A constant needs no name.
    pub fn bind(&mut self, hint: &str, sql: String) -> String {
        let reads = self.reads(&sql);
        if reads.is_empty() { format!("({sql})") } else { self.add(hint, sql, reads) }
    }

    fn add(&mut self, hint: &str, sql: String, reads: BTreeSet<usize>) -> String {
        let hint = hint.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
        let name = format!("pt{}_{}", self.values.len(), String::from_iter(hint));
        let step = reads.iter().map(|&at| self.values[at].step + 1).max().unwrap_or(0);
        self.values.push(Value { name: name.clone(), sql, reads, step });
        name
    }

    /// A user's text that looks like a name only keeps that value for longer.
    fn reads(&self, sql: &str) -> BTreeSet<usize> {
        let index = |word: &str| {
            let at: usize = word.strip_prefix("pt")?.split_once('_')?.0.parse().ok()?;
            (self.values.get(at)?.name == word).then_some(at)
        };
        sql.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter_map(index).collect()
    }

    /// The columns of each step that `results` need: its own values, and those that it passes on.
    fn steps(&self, results: &str) -> Result<Vec<String>> {
        let mut needed = self.reads(results);
        let count = needed.iter().map(|&at| self.values[at].step + 1).max().unwrap_or(0);
        let mut steps = Vec::new();
        for step in (0..count).rev() {
            let (own, passed): (BTreeSet<usize>, BTreeSet<usize>) =
                needed.iter().partition(|&&at| self.values[at].step == step);
            let names = Vec::from_iter(passed.iter().map(|&at| &*self.values[at].name)).join(", ");
            let own = Vec::from_iter(own.iter().map(|&at| &self.values[at]));
            let columns = own.iter().map(|it| format!("{} AS {}", it.sql, it.name));
            let columns = Some(names).filter(|it| !it.is_empty()).into_iter().chain(columns);
            steps.push(Vec::from_iter(columns).join(",\n  "));
            needed = passed;
            needed.extend(own.iter().flat_map(|it| &it.reads));
        }
        steps.reverse();
        let cases = steps.iter().map(|it| nested_cases(it)).fold(nested_cases(results), usize::max);
        let excess = match self.dialect {
            Dialect::Mysql if count > MYSQL_STEPS => "MySQL nests queries",
            Dialect::Sqlserver if cases > SQL_SERVER_CASES => "SQL Server nests CASE",
            _ => return Ok(steps),
        };
        Err(Error::model(format!(
            "this model goes deeper than {excess}; train one with fewer leaves or shorter formulas"
        )))
    }

    /// One value for the row of the query around it.
    pub fn expression(&self, result: &str) -> Result<String> {
        let steps = self.steps(result)?;
        if steps.is_empty() {
            return Ok(result.into());
        }
        // SQLite's parser cannot nest deeply, and the others have no `WITH` inside an expression.
        if matches!(self.dialect, Dialect::Portable | Dialect::Postgres | Dialect::Mysql) {
            return Ok(format!("({})", self.chained(&steps, result, "")));
        }
        // Spark copies a subquery's values into each use, which can multiply its size at each step.
        if self.dialect == Dialect::Spark {
            let first = format!("array(struct({}))", steps[0]);
            let last = steps[1..].iter().fold(first, |rows, columns| {
                format!("transform({rows},\n pt -> struct({}))", self.as_fields(columns))
            });
            return Ok(format!("transform({last},\n pt -> {})[0]", self.as_fields(result)));
        }
        let barrier = self.dialect.barrier();
        let from = steps.iter().enumerate().fold(String::new(), |from, (at, columns)| {
            format!("\nFROM (SELECT {columns}{from}{barrier}) AS pt_step{at}")
        });
        Ok(format!("(SELECT {result}{from})"))
    }

    /// Spark's SQL, with each value that it reads as a field of `pt`.
    fn as_fields(&self, sql: &str) -> String {
        let (mut fields, mut is_in_text, mut is_escaped) = (String::new(), false, false);
        for piece in sql.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            if !is_in_text && !fields.ends_with(" AS ") && !self.reads(piece).is_empty() {
                fields += "pt.";
            }
            fields += piece;
            let is_hidden = is_escaped && piece.len() == 1;
            is_in_text ^= piece.ends_with('\'') && !is_hidden;
            is_escaped = piece.ends_with('\\') && !is_hidden;
        }
        fields
    }

    /// A `SELECT` of some columns for each row of a table.
    pub fn select(&self, columns: &str, table: &str) -> Result<String> {
        Ok(self.chained(&self.steps(columns)?, columns, &format!("\nFROM {table}")))
    }

    fn chained(&self, steps: &[String], results: &str, first: &str) -> String {
        let (mut sql, mut from, barrier) = (String::new(), first.into(), self.dialect.barrier());
        for (at, columns) in steps.iter().enumerate() {
            let lead = if at == 0 { "WITH" } else { "," };
            sql += &format!("{lead} pt_step{at} AS (SELECT\n  {columns}{from}{barrier}\n)");
            from = format!("\nFROM pt_step{at}");
        }
        format!("{sql}{}SELECT {results}{from}", if steps.is_empty() { "" } else { "\n" })
    }
}

fn nested_cases(sql: &str) -> usize {
    let outside_texts = sql.split('\'').step_by(2);
    let words = outside_texts.flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let depths = words.scan(0_usize, |depth, word| {
        *depth = (*depth + usize::from(word == "CASE")).saturating_sub(usize::from(word == "END"));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_needed_is_read_and_passed_on() {
        let mut query = Query::new(Dialect::Spark);
        let [a, b, _] = ["a", "b", "c"].map(|name| query.read(name, name.into()));
        let twice = query.bind("twice", format!("2 * {a}"));
        let sql = query.select(&format!("{twice} + {b}"), "t").unwrap();
        assert_eq!(
            Vec::from_iter(sql.split_whitespace()).join(" "),
            "WITH pt_step0 AS (SELECT a AS pt0_a, b AS pt1_b FROM t ), pt_step1 AS (SELECT pt1_b, \
             2 * pt0_a AS pt3_twice FROM pt_step0 ) SELECT pt3_twice + pt1_b FROM pt_step1"
        );
    }

    #[test]
    fn an_engines_limit_on_nesting_is_refused() {
        let cases = |depth| "CASE WHEN 'END' THEN ".repeat(depth) + &" END".repeat(depth);
        let query = Query::new(Dialect::Sqlserver);
        assert!(query.expression(&cases(10)).is_ok() && query.expression(&cases(11)).is_err());
    }
}
