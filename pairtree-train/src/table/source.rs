//! Where a table comes from, and its bytes as UTF-8 text.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{ReadOptions, Table, workbook};
use crate::{Error, Result};

/// Formats that are not read, by their first bytes.
const FOREIGN: [(&[u8], &str); 3] = [
    (b"\xd0\xcf\x11\xe0", "an old or encrypted Excel workbook"),
    (b"PAR1", "a Parquet file"),
    (b"%PDF", "a PDF"),
];

/// Where a table comes from.
#[derive(Debug, Clone, Copy)]
pub enum Source<'a> {
    /// A file; `-` is standard input.
    File(&'a Path),
    /// The contents of a file.
    Bytes(&'a [u8]),
    /// Columns in memory.
    Memory(&'a Table<'a>),
    /// A pipe, and the copy that a [`Replay`] made of it.
    Copied(&'a Path, &'a File),
}

/// A source that can be read again and again: a pipe is copied to a nameless temporary file.
#[derive(Debug)]
pub struct Replay<'a> {
    source: Source<'a>,
    copy: Option<File>,
}

type Bytes<'a> = Box<dyn Read + 'a>;

/// A source's text.
pub(super) struct Input<'a> {
    pub text: Bytes<'a>,
    /// Whether the text was written from a workbook's cells, with commas between them.
    pub from_workbook: bool,
}

impl<'a> Replay<'a> {
    /// Makes a source repeatable.
    pub fn new(source: Source<'a>) -> Result<Self> {
        let is_pipe = matches!(source, Source::File(path) if is_stdin(path) || !path.is_file());
        if !is_pipe {
            return Ok(Self { source, copy: None });
        }
        let mut bytes = source.bytes()?;
        let start = peek(&mut bytes).map_err(|cause| source.unreadable(&cause))?;
        let copy = tempfile::tempfile()
            .and_then(|mut file| {
                io::copy(&mut start.as_slice().chain(bytes), &mut file).map(|_| file)
            })
            .map_err(|cause| {
                Error::io(format!("copy {} to a temporary file", source.name()), &cause)
            })?;
        Ok(Self { source, copy: Some(copy) })
    }

    /// The source, from its start. Read one at a time.
    pub fn source(&self) -> Source<'_> {
        match (self.source, &self.copy) {
            (Source::File(path), Some(copy)) => Source::Copied(path, copy),
            _ => self.source,
        }
    }
}

impl<'a> Source<'a> {
    /// What messages call the source.
    pub fn name(self) -> String {
        match self.path() {
            Some(path) if is_stdin(path) => "standard input".into(),
            Some(path) => path.display().to_string(),
            None => "the table".into(),
        }
    }

    /// The name without any folder; empty if the source is in memory.
    pub(crate) fn file_name(self) -> String {
        let name = self.path().map(|_| self.name()).unwrap_or_default();
        Path::new(&name).file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// The size of a file as it is stored; 0 where that is not known.
    pub(super) fn size(self) -> u64 {
        match self {
            Self::File(path) if !is_stdin(path) => path.metadata().map_or(0, |file| file.len()),
            Self::Copied(_, copy) => copy.metadata().map_or(0, |file| file.len()),
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File(_) | Self::Memory(_) => 0,
        }
    }

    /// Says where bad data was found.
    pub(crate) fn blame(self, error: Error) -> Error {
        match (error.kind(), self.path()) {
            (crate::ErrorKind::Data, Some(_)) => error.in_file(self.name()),
            _ => error,
        }
    }

    pub(super) fn unreadable(self, cause: &io::Error) -> Error {
        Error::io(format!("read {}", self.name()), cause)
    }

    /// Unpacks and decodes the source.
    pub(super) fn input(self, options: &ReadOptions) -> Result<Input<'a>> {
        let encoding = options.encoding.as_deref().map(find_encoding).transpose()?;
        let mut bytes = self.bytes()?;
        let start = peek(&mut bytes).map_err(|cause| self.unreadable(&cause))?;
        let mut bytes: Bytes = Box::new(Cursor::new(start.clone()).chain(bytes));
        if let Some((_, format)) = FOREIGN.iter().find(|(magic, _)| *magic == start) {
            return Err(Error::data(format!("this is {format}; save it as CSV or .xlsx")));
        }
        if start == b"PK\x03\x04" {
            let mut zipped = Vec::new();
            bytes.read_to_end(&mut zipped).map_err(|cause| self.unreadable(&cause))?;
            let text = workbook::to_csv(zipped, options.sheet.as_deref())?;
            return Ok(Input { text: Box::new(Cursor::new(text)), from_workbook: true });
        }
        if start.starts_with(b"\x1f\x8b") {
            bytes = Box::new(MultiGzDecoder::new(bytes));
        }
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        Ok(Input { text: Box::new(decoder.build(bytes)), from_workbook: false })
    }

    fn path(self) -> Option<&'a Path> {
        match self {
            Self::File(path) | Self::Copied(path, _) => Some(path),
            Self::Bytes(_) | Self::Memory(_) => None,
        }
    }

    fn bytes(self) -> Result<Bytes<'a>> {
        let opened: io::Result<Bytes> = match self {
            Self::File(path) if is_stdin(path) => Ok(Box::new(io::stdin())),
            Self::File(path) => File::open(path).map(|file| Box::new(file) as _),
            Self::Copied(_, mut copy) => copy.rewind().map(|()| Box::new(copy) as _),
            Self::Bytes(bytes) => Ok(Box::new(bytes)),
            Self::Memory(_) => Ok(Box::new(io::empty())),
        };
        opened.map_err(|cause| self.unreadable(&cause))
    }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// Takes the bytes that tell one format from another.
fn peek(bytes: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(4).read_to_end(&mut start).map(|_| start)
}

fn find_encoding(name: &str) -> Result<&'static Encoding> {
    let spellings = [name.into(), name.replace('_', "-"), name.replace(['-', '_'], "")];
    let found =
        spellings.iter().find_map(|name| Encoding::for_label_no_replacement(name.as_bytes()));
    found.ok_or_else(|| {
        Error::usage(format!(
            "--encoding {name} is not known; use a name such as windows-1252, iso-8859-2, \
             shift_jis, gbk or utf-16le"
        ))
    })
}
