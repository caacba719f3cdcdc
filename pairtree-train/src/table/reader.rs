//! The one reader: it opens any source, and runs work over its blocks in parallel.

use foldhash::HashSet;
use rayon::prelude::*;

use super::block::{Block, Cell};
use super::delimited::{Chunk, Delimited, Sequence};
use super::number::{Notation, Numeral, currency_of};
use super::plain::plain;
use super::relay::{self, Turn};
use super::{Decimal, Delimiter, Field, ReadOptions, Source, Table};
use crate::core::text::{fold, is_number_blank, shell_word};
use crate::core::{Header, Progress};
use crate::{Error, Result};

/// About how many cells a block of a table in memory holds.
const MEMORY_BLOCK_CELLS: usize = 1 << 17;
const MEMORY_BLOCK_ROWS: usize = 1 << 10;

/// An open table.
pub(crate) struct Reader<'a> {
    pub header: Header,
    /// What the user should know about the reading.
    pub notices: Vec<String>,
    notations: Vec<Notation>,
    currencies: Vec<Option<&'static str>>,
    first: Block<'a>,
    sequence: Sequence,
    rest: Rest<'a>,
}

/// A block, or the text that will become one.
enum Piece<'a> {
    Ready(Block<'a>),
    Raw(Chunk),
}

enum Rest<'a> {
    Text(Box<Delimited<'a>>),
    Memory { table: &'a Table<'a>, next: usize },
}

/// A `--missing` code and its column; with no column it applies to all.
pub(crate) type Missing = (Option<String>, String);

/// Binds names to the columns of an open table.
pub(crate) struct Columns<'a> {
    pub header: &'a Header,
    notations: &'a [Notation],
    currencies: &'a [Option<&'static str>],
    missing: &'a [Missing],
}

impl<'a> Reader<'a> {
    /// Opens a table. The names that the caller will ask for help to find a file's header.
    pub fn open(source: Source<'a>, options: &ReadOptions, wanted: &[String]) -> Result<Self> {
        let (mut notices, mut sequence) = (Vec::new(), Sequence::default());
        let (names, first, rest, commas) = if let Source::Memory(table) = source {
            table.check()?;
            let mut next = 0;
            let first = memory_block(table, &mut next);
            (table.names.clone(), first, Rest::Memory { table, next }, true)
        } else {
            let wanted: HashSet<String> = wanted
                .iter()
                .map(|name| fold(name).into_owned())
                .filter(|name| !name.is_empty())
                .collect();
            let (file, head) = Delimited::open(source, options, &wanted)?;
            notices.extend(head.line_below_titles.map(|line| {
                format!("the column names were taken from line {line}, and the text above it was skipped")
            }));
            let commas = file.delimiter == Delimiter::Comma;
            sequence = head.sequence;
            (head.names, head.block, Rest::Text(Box::new(file)), commas)
        };
        let notations = match options.decimal {
            Some(decimal) => vec![Notation::Known(decimal); names.len()],
            None => find_notations(&first, names.len(), commas),
        };
        let currencies = (0..names.len()).map(|column| first_currency(&first, column)).collect();
        Ok(Self {
            header: Header::new(names),
            notices,
            notations,
            currencies,
            first,
            sequence,
            rest,
        })
    }

    /// The codes that `--missing` gives, each with its column as the table spells it.
    pub fn missing(&self, options: &ReadOptions) -> Result<Vec<Missing>> {
        let parse = |item: &String| {
            let mut splits = item.rmatch_indices('=').map(|(at, _)| (&item[..at], &item[at + 1..]));
            let known = splits.clone().find(|(name, _)| self.header.has(name));
            let Some((name, code)) = known.or(splits.next()) else {
                if self.header.has(item) {
                    let example = shell_word(&format!("{item}=-1"));
                    return Err(Error::usage(format!(
                        "--missing needs a value, as in --missing {example}"
                    )));
                }
                return Ok((None, item.clone()));
            };
            let index = self.header.find(name, "--missing")?;
            Ok((Some(self.header.names[index].clone()), code.trim().to_owned()))
        };
        options.missing.iter().map(parse).collect()
    }

    pub fn columns<'r>(&'r self, missing: &'r [Missing]) -> Columns<'r> {
        Columns {
            header: &self.header,
            notations: &self.notations,
            currencies: &self.currencies,
            missing,
        }
    }

    /// Spares the work of hashing the rest of a file.
    pub fn skip_hash(&mut self) {
        if let Rest::Text(file) = &mut self.rest {
            file.skip_hash();
        }
    }

    /// About how many times the first block's rows the table has, as far as can be told.
    pub fn expected_blocks(&self) -> usize {
        match &self.rest {
            Rest::Text(file) => file.expected_chunks(),
            Rest::Memory { table, .. } => table.rows().div_ceil(self.first.len.max(1)),
        }
    }

    /// What the table's rows are counted in, in messages.
    pub fn line_noun(&self) -> &'static str {
        self.first.line_noun()
    }

    /// Runs `map` on the blocks in parallel while the calling thread reads ahead and hands the
    /// results to `sink` in order. Returns a file's hash.
    pub fn run<T: Send>(
        self,
        progress: &dyn Progress,
        map: impl Fn(&Block<'_>) -> Result<T> + Sync,
        mut sink: impl FnMut(T) -> Result<()>,
    ) -> Result<Option<String>> {
        let Self { first, sequence, mut rest, .. } = self;
        // A table of one block, such as a single row, is not worth waking a thread for.
        if rest.is_empty() {
            sink(map(&first)?)?;
            return Ok(rest.hash());
        }
        let pieces = std::iter::once(Piece::Ready(first)).chain(std::iter::from_fn(|| rest.next()));
        let work = |piece, turn: Turn<Sequence>| {
            let block = match piece {
                Piece::Ready(block) => turn.take(|_| Ok(block))?,
                Piece::Raw(chunk) => chunk.into_block(turn)?,
            };
            Ok((block.len, map(&block)?))
        };
        relay::run(pieces, sequence, work, |(rows, mapped)| {
            progress.check()?;
            progress.advance(rows as u64);
            sink(mapped)
        })?;
        Ok(rest.hash())
    }
}

impl<'a> Rest<'a> {
    fn is_empty(&self) -> bool {
        match self {
            Self::Text(file) => file.has_ended(),
            Self::Memory { table, next } => *next == table.rows(),
        }
    }

    fn hash(self) -> Option<String> {
        match self {
            Self::Text(file) => file.hash(),
            Self::Memory { .. } => None,
        }
    }

    fn next(&mut self) -> Option<Piece<'a>> {
        match self {
            Self::Text(file) => file.next_chunk().map(Piece::Raw),
            Self::Memory { table, next } => {
                (*next < table.rows()).then(|| Piece::Ready(memory_block(table, next)))
            }
        }
    }
}

fn memory_block<'a>(table: &'a Table<'a>, next: &mut usize) -> Block<'a> {
    let rows = (MEMORY_BLOCK_CELLS / table.names.len().max(1)).max(MEMORY_BLOCK_ROWS);
    let start = std::mem::replace(next, table.rows().min(*next + rows));
    Block::of_memory(table, start..*next)
}

impl Columns<'_> {
    /// The column of this name, which `user`, an option or a model, asks for.
    pub fn field(&self, name: &str, user: &str) -> Result<Field> {
        Ok(self.field_at(self.header.find(name, user)?))
    }

    pub fn field_at(&self, index: usize) -> Field {
        let applies = |column: &Option<String>| {
            column.as_ref().is_none_or(|name| self.header.matches(name).contains(&index))
        };
        let codes = self.missing.iter().filter(|(column, _)| applies(column));
        let codes: Vec<&str> = codes.map(|(_, code)| code.as_str()).collect();
        let mut field = Field::new(index, &self.header.names[index], self.notations[index], &codes);
        field.currency = self.currencies[index];
        field
    }
}

/// Each column's decimal mark: that which its own cells show, else that of the other columns.
fn find_notations(block: &Block<'_>, columns: usize, commas: bool) -> Vec<Notation> {
    let shown: Vec<_> = (0..columns)
        .into_par_iter()
        .with_min_len(32)
        .map(|column| mark_shown(block, column))
        .collect();
    let any = |decimal| shown.contains(&Some(decimal));
    let otherwise = match (any(Decimal::Point), any(Decimal::Comma), commas) {
        (true, false, _) => Notation::Known(Decimal::Point),
        (false, true, false) => Notation::Known(Decimal::Comma),
        (false, false, true) | (true, true, true) => Notation::LikelyPoint,
        _ => Notation::Unknown,
    };
    shown.into_iter().map(|decimal| decimal.map_or(otherwise, Notation::Known)).collect()
}

/// The first currency named in a column's first cells.
fn first_currency(block: &Block<'_>, column: usize) -> Option<&'static str> {
    (0..block.len.min(16) as u32).find_map(|row| match block.cell(column, row) {
        Cell::Text(text) => currency_of(text),
        _ => None,
    })
}

/// The mark that most of a column's first telling cells show, if it is a column of numbers.
fn mark_shown(block: &Block<'_>, column: usize) -> Option<Decimal> {
    const ENOUGH: usize = 9;
    let (mut points, mut commas, mut words, mut unclear, mut seen) = (0, 0, 0, 0, 0);
    while seen < block.len && points + commas + words < ENOUGH {
        let Cell::Text(text) = block.cell(column, seen as u32) else { return None };
        seen += 1;
        if text.is_empty() || plain(text, None).is_some() {
            continue;
        }
        match Numeral::of(text).map(Numeral::shows) {
            Some(Some(Decimal::Point)) => points += 1,
            Some(Some(Decimal::Comma)) => commas += 1,
            Some(None) => unclear += 1,
            None => words += usize::from(!is_number_blank(&fold(text))),
        }
    }
    let mark = if points >= commas { Decimal::Point } else { Decimal::Comma };
    // A stray cell or two must not rescale by a thousand all those that could go either way.
    let is_stray = points + commas <= 2 && unclear > 10 * (points + commas);
    (points + commas > 0 && !is_stray && 2 * words < seen).then_some(mark)
}
