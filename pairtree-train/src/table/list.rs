//! Reads a short table of settings, such as prices, that goes with the data.

use std::path::Path;

use super::{Block, Field, ReadOptions, Reader, Source};
use crate::Result;
use crate::core::Silent;
use crate::core::text::trim;

/// One row of a list.
pub(crate) struct Entry<const N: usize> {
    /// The file and the line, for messages.
    pub place: String,
    /// The cells asked for, trimmed. One of an absent column is empty.
    pub cells: [String; N],
    /// The same as numbers, in the file's own notation; NaN where they are none.
    pub numbers: [f64; N],
}

/// Reads the `columns` of the file that `option` names. The first `required` of them must exist.
pub(crate) fn read_list<const N: usize>(
    path: &Path,
    option: &str,
    columns: [&str; N],
    required: usize,
) -> Result<Vec<Entry<N>>> {
    let source = Source::File(path);
    let read = || {
        let reader = Reader::open(source, &ReadOptions::default(), &columns.map(String::from))?;
        let mut fields = [const { None }; N];
        for (at, name) in columns.into_iter().enumerate() {
            if at < required || reader.header.has(name) {
                fields[at] = Some(reader.columns(&[]).field(name, option)?);
            }
        }
        let mut entries = Vec::new();
        reader.run(
            &Silent,
            |block| {
                Ok(block.rows().into_iter().map(|row| entry(source, block, row, &fields)).collect())
            },
            |more: Vec<_>| {
                entries.extend(more);
                Ok(())
            },
        )?;
        Ok(entries)
    };
    read().map_err(|error| source.blame(error))
}

fn entry<const N: usize>(
    source: Source<'_>,
    block: &Block<'_>,
    row: u32,
    fields: &[Option<Field>; N],
) -> Entry<N> {
    let fields = fields.each_ref().map(Option::as_ref);
    Entry {
        place: format!("{}: {}", source.name(), block.place(row)),
        cells: fields.map(|field| {
            field.map(|field| trim(&field.text(block, row)).into()).unwrap_or_default()
        }),
        numbers: fields
            .map(|field| field.map_or(f64::NAN, |field| field.number(&field.text(block, row)))),
    }
}
