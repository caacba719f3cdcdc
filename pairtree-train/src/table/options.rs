//! The options that every command which reads a table takes.

use serde::{Deserialize, Serialize};

use crate::core::loose;
use crate::core::number::Decimal;

/// How a table is read, and which of its rows count.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Reading the data"))]
#[serde(default, rename_all = "kebab-case")]
pub struct ReadOptions {
    /// Take only the rows where this formula holds, as in 'age >= 18 and region != "north"'
    #[cfg_attr(feature = "cli", arg(long = "where", value_name = "F", allow_hyphen_values = true))]
    #[serde(rename = "where")]
    pub filter: Option<String>,
    /// Read a code as a blank, as in pdays=-1; a VALUE alone applies to every column. Repeatable
    #[cfg_attr(feature = "cli", arg(long, value_name = "COL=VALUE", allow_hyphen_values = true))]
    #[serde(deserialize_with = "loose::list")]
    pub missing: Vec<String>,
    /// What separates cells: comma, semicolon, tab, bar or space (default: found from the file)
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME", hide_possible_values = true))]
    pub delimiter: Option<Delimiter>,
    /// The decimal mark: point or comma (default: found from the file)
    #[cfg_attr(feature = "cli", arg(long, value_name = "MARK", hide_possible_values = true))]
    pub decimal: Option<Decimal>,
    /// The file's encoding, such as windows-1252 or shift_jis (default: UTF-8, or UTF-16 with a
    /// byte-order mark)
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub encoding: Option<String>,
    /// The line that holds the column names (default: found from the file)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub header_line: Option<u64>,
    /// Names for the columns of a file that has no header
    #[cfg_attr(feature = "cli", arg(long, value_name = "A,B,..."))]
    #[serde(deserialize_with = "loose::list")]
    pub columns: Vec<String>,

    /// The sheet of an .xlsx workbook (default: the only one that holds data)
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    #[serde(deserialize_with = "loose::text")]
    pub sheet: Option<String>,
}

/// What separates the cells of a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Delimiter {
    /// `,`
    #[cfg_attr(feature = "cli", value(alias = ","))]
    #[serde(alias = ",")]
    Comma,
    /// `;`
    #[cfg_attr(feature = "cli", value(alias = ";"))]
    #[serde(alias = ";")]
    Semicolon,
    /// A tab.
    #[cfg_attr(feature = "cli", value(aliases = ["\t", "\\t"]))]
    #[serde(alias = "\t")]
    Tab,
    /// `|`
    #[cfg_attr(feature = "cli", value(alias = "|"))]
    #[serde(alias = "|")]
    Bar,
    /// A run of spaces.
    #[cfg_attr(feature = "cli", value(alias = " "))]
    #[serde(alias = " ")]
    Space,
}

impl Delimiter {
    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Bar => b'|',
            Self::Space => b' ',
        }
    }
}
