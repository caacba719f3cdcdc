//! The one reader: it opens any source, and runs work over its blocks in parallel.

use std::io::Seek;
use std::sync::Arc;

use arrow_array::RecordBatch;
use sha2::Digest;

use super::block::Store;
use super::chunks::{CHUNK_BYTES, Chunk, Chunks};
use super::layout::{Layout, NO_DELIMITER, SAMPLE_LINES, Wanted, check_columns, find_delimiter};
use super::parquet::{self, Parquet};
use super::pipeline::{self, Turn};
use super::records::Records;
use super::source::Format;
use super::{Block, ReadOptions, Source, Table, workbook};
use crate::Result;
use crate::core::text::fold;
use crate::core::{Header, Progress};

/// About how many cells a block of columns holds, and the fewest rows.
const BLOCK_CELLS: usize = 1 << 17;
const BLOCK_ROWS: usize = 1 << 10;
/// Wide files take larger chunks, so that each still holds many rows.
const CHUNK_BYTES_A_COLUMN: usize = 512;

/// An open table. Unless it is a pipe, it can be read again and again.
pub(crate) struct Reader<'a> {
    pub header: Arc<Header>,
    /// `None` unless the source is delimited text of several columns.
    pub delimiter: Option<u8>,
    pub source: Source<'a>,
    /// Whether a pass works out the file's hash.
    pub hashes: bool,
    layout: Layout,
    every_row: bool,
    options: ReadOptions,
    wanted: Wanted,
    /// The first block of rows; for Parquet, of the columns last asked for.
    head: Option<Block<'a>>,
    rest: Rest<'a>,
}

enum Rest<'a> {
    /// `None` once a pass has used the text up.
    Text(Option<Box<Chunks<'a>>>),
    Sheet,
    Parquet(Parquet),
    Memory(&'a Table<'a>),
}

/// A block, or what a thread will make one of.
enum Piece<'a, 'h> {
    Head(&'h Block<'a>),
    Ready(Block<'a>),
    Text(Chunk),
    Batch(RecordBatch),
}

impl<'a> Reader<'a> {
    /// Opens a table. The names that the caller will ask for help to find a file's header. With
    /// `every_row`, a line of bare delimiters is a row of blanks.
    pub fn open(
        source: Source<'a>,
        options: &ReadOptions,
        wanted: &[String],
        every_row: bool,
    ) -> Result<Self> {
        let wanted = wanted.iter().map(|name| fold(name).into_owned());
        let mut reader = Self {
            header: Header::new(Vec::new()).into(),
            delimiter: None,
            source,
            hashes: false,
            layout: Layout::default(),
            every_row,
            options: options.clone(),
            wanted: wanted.filter(|name| !name.is_empty()).collect(),
            head: None,
            rest: Rest::Sheet,
        };
        reader.start()?;
        check_columns(reader.layout.names.len())?;
        reader.header = Header::new(reader.layout.names.clone()).into();
        Ok(reader)
    }

    /// Reads the source as far as its first rows.
    fn start(&mut self) -> Result<()> {
        if let Source::Memory(table) = self.source {
            (self.layout.names, self.rest) = (table.names.clone(), Rest::Memory(table));
            return table.check();
        }
        let (mut records, is_last) = match self.source.format()? {
            Format::Parquet(file) => {
                let file = Parquet::open(file)?;
                (self.layout.names, self.rest) = (file.names(), Rest::Parquet(file));
                return Ok(());
            }
            Format::Workbook { mut file, recalculates } => {
                file.rewind().map_err(|cause| self.source.unreadable(&cause))?;
                (workbook::read(file, self.options.sheet.as_deref(), recalculates)?, true)
            }
            Format::Text(bytes) => {
                let mut chunks = Chunks::new(self.source, bytes, self.options.encoding.as_deref())?;
                chunks.read_lines(
                    self.options.header_line.unwrap_or(0).saturating_add(SAMPLE_LINES as u64 / 3),
                )?;
                let delimiter = find_delimiter(&chunks.ahead, &self.options, &self.wanted)?;
                let chunk = chunks.next(delimiter)?;
                self.delimiter = Some(delimiter).filter(|&byte| byte != NO_DELIMITER);
                self.rest = Rest::Text(Some(Box::new(chunks)));
                (Records::parse(chunk.text()?, delimiter, 1)?, chunk.is_last)
            }
        };
        self.layout = Layout::take(&mut records, &self.options, &self.wanted)?;
        self.head = Some(block(&self.layout, records, is_last, self.every_row)?);
        Ok(())
    }

    /// What the user should know about the reading.
    pub fn notices(&self) -> Vec<String> {
        Vec::from_iter(self.layout.line_below_titles.map(|line| {
            format!(
                "the column names were taken from line {line}, and the text above it was skipped"
            )
        }))
    }

    /// The first rows of some columns, which must be in rising order.
    pub fn head(&mut self, columns: &[usize]) -> Result<Option<&Block<'a>>> {
        match &self.rest {
            Rest::Parquet(file) => {
                let batch = file.batches(columns, BLOCK_ROWS)?.next().transpose()?;
                self.head = batch.map(|batch| batch_block(&batch, columns)).transpose()?;
            }
            Rest::Memory(table) => self.head = Some(memory_block(table, 0, BLOCK_ROWS)),
            Rest::Text(_) | Rest::Sheet => {}
        }
        Ok(self.head.as_ref())
    }

    /// About how many rows the table has; too few if it is packed.
    pub fn expected_rows(&self) -> usize {
        let head = self.head.as_ref().map_or(0, |head| head.len);
        match &self.rest {
            Rest::Text(_) | Rest::Sheet => head * (self.source.size() as usize / CHUNK_BYTES + 1),
            Rest::Parquet(file) => file.rows(),
            Rest::Memory(table) => table.rows(),
        }
    }

    /// Runs `map` on the blocks in parallel while the calling thread reads ahead and hands the
    /// results to `sink` in order. Only `columns`, in rising order, need be there. Returns the
    /// SHA-256 of a file's text, or else of its bytes, in hex.
    pub fn run<T: Send>(
        &mut self,
        columns: &[usize],
        progress: &dyn Progress,
        map: impl Fn(&Block<'_>) -> Result<T> + Sync,
        mut sink: impl FnMut(T) -> Result<()>,
    ) -> Result<Option<String>> {
        if let Rest::Text(None) = self.rest {
            self.start()?;
        }
        let mut text = if let Rest::Text(chunks) = &mut self.rest { chunks.take() } else { None };
        let Self { layout, every_row, .. } = &*self;
        let (delimiter, every_row) = (self.delimiter.unwrap_or(NO_DELIMITER), *every_row);
        let rows = (BLOCK_CELLS / layout.names.len().max(1)).max(BLOCK_ROWS);
        let head = self.head.iter().map(|head| Ok(Piece::Head(head)));
        let pieces: Box<dyn Iterator<Item = Result<Piece>>> = match (&self.rest, &mut text) {
            (Rest::Parquet(file), _) => {
                Box::new(file.batches(columns, rows)?.map(|it| it.map(Piece::Batch)))
            }
            (&Rest::Memory(table), _) => {
                let starts = (0..table.rows().max(1)).step_by(rows);
                Box::new(
                    starts.map(move |start| Ok(Piece::Ready(memory_block(table, start, rows)))),
                )
            }
            (_, Some(chunks)) => {
                chunks.size = CHUNK_BYTES.max(CHUNK_BYTES_A_COLUMN * layout.names.len());
                chunks.hash.take_if(|_| !self.hashes);
                let next = || (!chunks.is_empty()).then(|| chunks.next(delimiter).map(Piece::Text));
                Box::new(head.chain(std::iter::from_fn(next)))
            }
            (_, None) => Box::new(head),
        };
        let work = |piece: Piece, turn: Turn<u64>| {
            let number =
                |len: usize| turn.take(|rows| Ok(std::mem::replace(rows, *rows + len as u64)));
            let mut block = match piece {
                Piece::Head(head) => {
                    return number(head.len).and_then(|_| Ok((head.len, map(head)?)));
                }
                Piece::Ready(block) => block,
                Piece::Batch(batch) => batch_block(&batch, columns)?,
                Piece::Text(chunk) => {
                    let records = Records::parse(chunk.text()?, delimiter, chunk.first_line)?;
                    block(layout, records, chunk.is_last, every_row)?
                }
            };
            block.first_row = number(block.len)?;
            Ok((block.len, map(&block)?))
        };
        pipeline::run(pieces, 0, work, |(rows, mapped)| {
            progress.check()?;
            progress.advance(rows as u64);
            sink(mapped)
        })?;
        let hash = match text {
            _ if !self.hashes || matches!(self.rest, Rest::Memory(_)) => None,
            Some(chunks) => chunks.hash,
            None => self.source.hash()?,
        };
        Ok(hash.map(|hash| hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()))
    }
}

fn block(
    layout: &Layout,
    mut records: Records,
    is_last: bool,
    every_row: bool,
) -> Result<Block<'static>> {
    let skipped = layout.keep_rows(&mut records, is_last, every_row)?;
    let (len, columns) = (records.rows.len(), layout.names.len());
    Ok(Block { first_row: 0, len, skipped, store: Store::Records { records, columns, is_last } })
}

fn memory_block<'a>(table: &'a Table<'a>, start: usize, rows: usize) -> Block<'a> {
    let len = rows.min(table.rows() - start);
    Block { first_row: start as u64, len, skipped: 0, store: Store::Memory(table) }
}

fn batch_block(batch: &RecordBatch, columns: &[usize]) -> Result<Block<'static>> {
    let store = Store::Batch(parquet::to_table(batch, columns)?);
    Ok(Block { first_row: 0, len: batch.num_rows(), skipped: 0, store })
}
