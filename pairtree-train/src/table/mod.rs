//! Reads a table, as people save one, a block of rows at a time.

mod block;
mod delimited;
mod field;
mod grid;
mod layout;
mod list;
mod marks;
mod memory;
mod number;
mod options;
mod plain;
mod reader;
mod relay;
mod source;
mod workbook;

pub use crate::core::text::{BLANKS, fold};
pub use memory::{Column, Table};
pub use options::{Decimal, Delimiter, ReadOptions};
pub use source::{Replay, Source};

pub(crate) use block::Block;
pub(crate) use field::{Coded, Field};
pub(crate) use list::read_list;
pub(crate) use number::{Numeral, is_padded};
pub(crate) use plain::{UNREADABLE, is_unreadable};
pub(crate) use reader::{Columns, Missing, Reader};
