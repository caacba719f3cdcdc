//! Sources of rows: delimited text, workbooks, Parquet and columns in memory.

mod arrow;
mod block;
mod cell;
mod chunks;
mod layout;
mod memory;
mod options;
mod parquet;
mod pipeline;
mod reader;
mod records;
mod source;
mod strays;
mod workbook;

pub use crate::core::number::Decimal;
pub use crate::core::text::{BLANKS, fold};
pub use memory::{Column, Table};
pub use options::{Delimiter, ReadOptions};
pub use source::Source;

pub(crate) use block::{Block, Coded};
pub(crate) use cell::Cell;
pub(crate) use reader::Reader;
pub(crate) use source::Replay;
