//! Reads a short table of settings, such as prices, that goes with the data.

use std::path::Path;

use super::{Columns, Usage};
use crate::Result;
use crate::core::Silent;
use crate::core::text::trim;
use crate::table::{Block, ReadOptions, Reader, Source};

/// One row of a list.
pub(crate) struct Entry<const N: usize> {
    /// The file and the line, for messages.
    pub place: String,
    /// The cells asked for, trimmed. One of an absent column is empty.
    pub cells: [String; N],
    /// The same as numbers, in the file's own notation; NaN where they are none.
    pub numbers: [f64; N],
}

/// Reads the columns `names` of the file that `option` gives. The first `required` must exist.
pub(crate) fn read_list<const N: usize>(
    path: &Path,
    option: &str,
    names: [&str; N],
    required: usize,
) -> Result<Vec<Entry<N>>> {
    let (source, mut entries) = (Source::File(path), Vec::new());
    let mut read = || {
        let mut reader =
            Reader::open(source, &ReadOptions::default(), &names.map(String::from), false)?;
        let (columns, mut fields) = (Columns::new(&reader, &[], &[]), [const { None }; N]);
        for at in (0..N).filter(|&at| at < required || reader.header.has(names[at])) {
            fields[at] = Some(columns.field(names[at], option, Usage::Guess)?);
        }
        columns.settle(&mut reader, None, None, None, &Silent)?;
        let fields = fields.each_ref().map(Option::as_ref);
        let entry = |block: &Block, row| Entry {
            place: format!("{}: {}", source.name(), block.place(row)),
            cells: fields
                .map(|it| it.map(|it| trim(&it.text(block, row)).into()).unwrap_or_default()),
            numbers: fields.map(|it| it.map_or(f64::NAN, |it| it.number(block, row))),
        };
        let of_block = |block: &Block| {
            block.check_footers(&block.rows())?;
            Ok(Vec::from_iter(block.rows().into_iter().map(|row| entry(block, row))))
        };
        reader.run(&columns.indices(), &Silent, of_block, |more| {
            entries.extend(more);
            Ok(())
        })
    };
    read().map_err(|error| source.blame(error))?;
    Ok(entries)
}
