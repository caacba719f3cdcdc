//! The little that engines spell differently.

/// A family of SQL engines.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Dialect {
    /// SQLite and DuckDB; also Spark, unless a name or a level needs quoting
    #[default]
    Portable,
    /// Spark, which quotes with backticks and backslashes
    Spark,
    /// PostgreSQL, which says DOUBLE PRECISION
    Postgres,
}

/// Words that one of the engines does not read as a column's name.
const KEYWORDS: &str = "\
    add all alter analyse analyze and anti any array as asc asof asymmetric at authorization \
    autoincrement between binary both by case cast check collate collation column commit \
    concurrently constraint create cross current_catalog current_date current_role current_schema \
    current_time current_timestamp current_user default deferrable delete desc describe distinct \
    do drop else end escape except exists false fetch for foreign freeze from full glob grant \
    group having ilike in index initially inner insert intersect interval into is isnull join \
    lambda lateral leading left like limit localtime localtimestamp natural not nothing notnull \
    null offset on only or order outer overlaps pivot pivot_longer pivot_wider placing positional \
    primary qualify raise references returning right select semi session_user set show similar \
    some summarize symmetric system_user table tablesample then to trailing transaction true \
    union unique unpack unpivot update user using values variadic verbose when where window with";

impl Dialect {
    /// A column's name, quoted only if it must be: every engine reads a bare name alike, and
    /// SQLite takes a quoted one that the table lacks for a string.
    pub(super) fn name(self, name: &str) -> String {
        let plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(name));
        match self {
            Self::Spark if !plain => format!("`{}`", name.replace('`', "``")),
            Self::Portable if !plain => format!("\"{}\"", name.replace('"', "\"\"")),
            // PostgreSQL would read a bare name in lower case.
            Self::Postgres => format!("\"{}\"", name.replace('"', "\"\"")),
            _ => name.into(),
        }
    }

    pub(super) fn text(self, text: &str) -> String {
        match self {
            // Spark substitutes variables for `${...}`, even in a string.
            Self::Spark => {
                let escaped = text.replace('\\', r"\\").replace('\'', r"\'").replace("${", r"$\{");
                format!("'{escaped}'")
            }
            _ => format!("'{}'", text.replace('\'', "''")),
        }
    }

    pub(super) fn as_double(self, value: &str) -> String {
        let precision = if self == Self::Postgres { " PRECISION" } else { "" };
        format!("CAST({value} AS DOUBLE{precision})")
    }

    /// A double. The exponent keeps engines from reading a decimal, and the cast makes SQLite
    /// compare a text column with it as numbers.
    pub(super) fn number(self, value: f64) -> String {
        let plain = value == 0.0 || (1e-5..1e15).contains(&value.abs());
        self.as_double(&if plain { format!("{value}e0") } else { format!("{value:e}") })
    }
}

#[cfg(test)]
mod tests {
    use super::Dialect::{Portable, Spark};

    #[test]
    fn names_and_levels_stay_text() {
        let names = ["max_loss", "Default", "30-59 days", "a\"`b"];
        let portable = ["max_loss", "\"Default\"", "\"30-59 days\"", "\"a\"\"`b\""];
        assert_eq!(names.map(|name| Portable.name(name)), portable);
        assert_eq!(Spark.name(names[3]), "`a\"``b`");
        assert_eq!(Portable.text(r"O'Neil\"), r"'O''Neil\'");
        assert_eq!(Spark.text(r"O'Neil\"), r"'O\'Neil\\'");
    }
}
