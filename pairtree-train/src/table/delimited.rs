//! Cuts a delimited file into blocks of whole records.

use std::io::Read;

use foldhash::HashSet;
use sha2::{Digest, Sha256};

use super::block::{Block, Store};
use super::grid::{Fault, Grid};
use super::layout::{Shape, find_header};
use super::relay::Turn;
use super::{Delimiter, ReadOptions, Source};
use crate::core::limits::ROW_BYTES;
use crate::core::text::trim;
use crate::{Error, Result};

/// A chunk and its cells' positions stay in a core's cache while its columns are read.
const CHUNK_BYTES: usize = 128 << 10;
/// Wide tables take larger chunks, so that each still holds many rows.
const CHUNK_BYTES_A_COLUMN: usize = 512;

/// A delimited file, read as far as its first block.
pub(super) struct Delimited<'a> {
    chunks: Chunks<'a>,
    pub delimiter: Delimiter,
    first_bytes: usize,
}

/// What each chunk of a file must know of those before it.
#[derive(Default)]
pub(super) struct Sequence {
    shape: Shape,
    /// The start of a record that the last chunk ended in.
    unfinished: String,
    next_line: u64,
    next_row: u64,
}

/// Whole lines of a file, not yet split.
pub(super) struct Chunk {
    bytes: Result<Vec<u8>, Failure>,
    delimiter: Delimiter,
    decoded: bool,
    is_last: bool,
}

/// What the top of a file holds.
pub(super) struct Head {
    pub names: Vec<String>,
    /// The header's line, if any text stands above it.
    pub line_below_titles: Option<u64>,
    pub block: Block<'static>,
    pub sequence: Sequence,
}

/// Cuts text at line ends.
struct Chunks<'a> {
    source: Source<'a>,
    text: Box<dyn Read + 'a>,
    /// Whether a decoder has put U+FFFD for whatever it could not decode.
    decoded: bool,
    size: usize,
    /// Bytes read past the last cut.
    ahead: Vec<u8>,
    ended: bool,
    hash: Option<Sha256>,
}

/// Why a chunk cannot be read, and how many lines into it.
type Failure = (Error, u64);

impl<'a> Delimited<'a> {
    /// Opens a file whose header should hold the `wanted` names, which are folded.
    pub fn open(
        source: Source<'a>,
        options: &ReadOptions,
        wanted: &HashSet<String>,
    ) -> Result<(Self, Head)> {
        let input = source.input(options)?;
        let mut chunks = Chunks {
            source,
            text: input.text,
            decoded: options.encoding.is_some(),
            size: CHUNK_BYTES,
            ahead: Vec::new(),
            ended: false,
            hash: Some(Sha256::new()),
        };
        let text = chunks.first_text().map_err(|failure| locate(failure, 1))?;
        let given = input.from_workbook.then_some(Delimiter::Comma).or(options.delimiter);
        let delimiter = given.unwrap_or_else(|| Delimiter::of(&text, wanted));
        let mut file = Self { chunks, delimiter, first_bytes: text.len().max(1) };
        let head =
            file.take_head(Grid::split(text, delimiter.byte()), options.header_line, wanted)?;
        Ok((file, head))
    }

    fn take_head(
        &mut self,
        mut grid: Grid,
        line: Option<u64>,
        wanted: &HashSet<String>,
    ) -> Result<Head> {
        let index = match line {
            Some(line) => grid.records.iter().position(|record| u64::from(record.line) + 1 == line),
            None => find_header(&grid, wanted),
        };
        let index = index.ok_or_else(|| match (grid.fault, line) {
            (Some((fault, line)), _) => locate((describe(fault), line.into()), 1),
            (None, Some(line)) => {
                Error::data(format!("--header-line {line} holds no column names"))
            }
            (None, None) => Error::data("the file is empty"),
        })?;
        let header = grid.records[index];
        let mut names: Vec<String> = grid.cells(header).map(|name| trim(name).into()).collect();
        grid.records.drain(..=index);
        grid.empty.retain(|record| record.line > header.line);
        let shape = Shape::new(&names, grid.records.first())?;
        names.truncate(shape.named as usize);
        self.chunks.size = CHUNK_BYTES.max(CHUNK_BYTES_A_COLUMN * names.len());
        let line_below_titles = (index > 0 && line.is_none()).then_some(u64::from(header.line) + 1);
        let mut sequence = Sequence { shape, next_line: 1, ..Sequence::default() };
        let block = sequence.block(grid, self.delimiter, self.chunks.ended)?;
        Ok(Head { names, line_below_titles, block, sequence })
    }

    pub fn next_chunk(&mut self) -> Option<Chunk> {
        let bytes = self.chunks.next()?;
        let Chunks { decoded, ended, .. } = self.chunks;
        Some(Chunk { bytes, delimiter: self.delimiter, decoded, is_last: ended })
    }

    pub fn has_ended(&self) -> bool {
        self.chunks.ended
    }

    /// About how many chunks of the first one's size the file has; too few if it is packed.
    pub fn expected_chunks(&self) -> usize {
        (self.chunks.source.size() / self.first_bytes as u64) as usize + 1
    }

    /// The SHA-256 of the text read, in hex.
    pub fn hash(self) -> Option<String> {
        Some(self.chunks.hash?.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub fn skip_hash(&mut self) {
        self.chunks.hash = None;
    }
}

impl Chunk {
    pub fn into_block(self, turn: Turn<Sequence>) -> Result<Block<'static>> {
        let Self { bytes, delimiter, decoded, is_last } = self;
        let text = bytes.and_then(|bytes| to_text(bytes, decoded));
        let grid = text.map(|text| Grid::split(text, delimiter.byte()));
        turn.take(|sequence| {
            let line = sequence.next_line + line_ends(sequence.unfinished.as_bytes());
            sequence.block(grid.map_err(|failure| locate(failure, line))?, delimiter, is_last)
        })
    }
}

impl Sequence {
    /// Checks a chunk's records, and numbers them on from the last chunk's.
    fn block(
        &mut self,
        mut grid: Grid,
        delimiter: Delimiter,
        is_last: bool,
    ) -> Result<Block<'static>> {
        // Each chunk was split as if it began a record. After a cell of several lines it may not.
        if !self.unfinished.is_empty() {
            let text = std::mem::take(&mut self.unfinished) + grid.source();
            grid = Grid::split(text, delimiter.byte());
        }
        let at = |error, line: u32| locate((error, line.into()), self.next_line);
        for &record in &grid.records {
            self.shape.check(&grid, record).map_err(|error| at(error, record.line))?;
        }
        match grid.fault {
            Some((Fault::OpenQuote, _)) if !is_last => self.unfinished = grid.rest().into(),
            Some((fault, line)) => return Err(at(describe(fault), line)),
            None => {}
        }
        let skipped = self.shape.settle_empty_rows(&mut grid, is_last);
        let (first_row, first_line) = (self.next_row, self.next_line);
        self.next_row += grid.records.len() as u64;
        self.next_line += u64::from(grid.lines);
        Ok(Block {
            first_row,
            len: grid.records.len(),
            skipped,
            store: Store::Text { grid, first_line, is_last },
        })
    }
}

impl Chunks<'_> {
    /// Enough text to find the header and the decimal marks in, even if its lines are long.
    fn first_text(&mut self) -> Result<String, Failure> {
        const LINES: usize = 32;
        let mut bytes = Vec::new();
        while memchr::memchr2_iter(b'\n', b'\r', &bytes).nth(LINES).is_none()
            && bytes.len() < ROW_BYTES
            && let Some(chunk) = self.next()
        {
            bytes.extend(chunk.map_err(|(error, _)| (error, line_ends(&bytes)))?);
        }
        if bytes.iter().take(64).filter(|&&byte| byte == 0).count() > 8.min(bytes.len() / 4) {
            let message =
                "this is not UTF-8 text; if it is UTF-16, pass --encoding utf-16le or utf-16be";
            return Err((Error::data(message), 0));
        }
        to_text(bytes, self.decoded)
    }

    fn next(&mut self) -> Option<Result<Vec<u8>, Failure>> {
        let chunk = (!self.ended).then(|| self.read())?;
        self.ended |= chunk.is_err();
        Some(chunk.map_err(|error| (error, 0)))
    }

    fn read(&mut self) -> Result<Vec<u8>> {
        let mut bytes = std::mem::take(&mut self.ahead);
        while bytes.len() <= ROW_BYTES {
            let start = bytes.len();
            bytes.reserve(self.size + 1);
            let read = self.text.by_ref().take(self.size as u64).read_to_end(&mut bytes);
            self.ended = read.map_err(|cause| self.source.unreadable(&cause))? < self.size;
            if let Some(hash) = &mut self.hash {
                hash.update(&bytes[start..]);
            }
            if self.ended {
                bytes.push(b'\n');
                return Ok(bytes);
            }
            // The last byte stays ahead: it may be half of a CRLF, or the end of the last block.
            let fresh = &bytes[start..bytes.len() - 1];
            let whole = |&at: &usize| bytes[start + at..][..2] != *b"\r\n";
            if let Some(at) = memchr::memchr2_iter(b'\n', b'\r', fresh).rev().find(whole) {
                self.ahead = bytes.split_off(start + at + 1);
                return Ok(bytes);
            }
        }
        Err(Error::data("the line is past the limits of 1 MiB a cell and 64 MiB a row"))
    }
}

fn to_text(bytes: Vec<u8>, decoded: bool) -> Result<String, Failure> {
    let failure = |before: &[u8], problem: &str| {
        let remedy = "name the file's encoding with --encoding, such as --encoding windows-1252";
        (Error::data(format!("{problem}; {remedy}")), line_ends(before))
    };
    let text = String::from_utf8(bytes).map_err(|error| {
        failure(&error.as_bytes()[..error.utf8_error().valid_up_to()], "the text is not UTF-8")
    })?;
    match decoded.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten() {
        Some(at) => Err(failure(&text.as_bytes()[..at], "the text is not in the encoding given")),
        None => Ok(text),
    }
}

fn line_ends(bytes: &[u8]) -> u64 {
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
    ends.filter(|&at| !bytes[at..].starts_with(b"\r\n")).count() as u64
}

fn locate((error, lines): Failure, first_line: u64) -> Error {
    match error.kind() {
        crate::ErrorKind::Data => error.at(crate::Place::Line(first_line + lines)),
        _ => error,
    }
}

fn describe(fault: Fault) -> Error {
    Error::data(match fault {
        Fault::OpenQuote => "a quote is opened and never closed; close it or remove it",
        Fault::BadQuote => {
            "a quote is opened and not closed at the end of its cell, within the limit of 1 MiB; \
             close it, and double any quote inside the cell"
        }
        Fault::LongCell => "a cell is past the limit of 1 MiB",
    })
}
