//! Where a table comes from, and which format its bytes are in.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::time::SystemTime;

use flate2::bufread::GzDecoder;
use sha2::{Digest, Sha256};
use zip::ZipArchive;

use super::Table;
use crate::core::text::{listed, quoted};
use crate::{Error, ErrorKind, Result};

/// Formats that are not read: an offset, the bytes there, and the format with its remedy.
const FOREIGN: [(usize, &[u8], &str); 8] = [
    (0, b"\xd0\xcf\x11\xe0", "an old or encrypted Excel workbook; save it as CSV or .xlsx"),
    (0, b"%PDF", "a PDF; export the table as CSV"),
    (4, b"1AY&SY", "a bzip2 file; unpack it, or pack it with gzip"),
    (0, b"\xfd7zXZ", "an xz file; unpack it, or pack it with gzip"),
    (0, b"\x28\xb5\x2f\xfd", "a Zstandard file; unpack it, or pack it with gzip"),
    (0, b"ARROW1", "an Arrow (Feather) file; save it as Parquet or CSV"),
    (0, b"\xff\xfe\0\0", "UTF-32 text; save it as UTF-8"),
    (0, b"\0\0\xfe\xff", "UTF-32 text; save it as UTF-8"),
];
const WORKBOOK_PART: &str = "xl/workbook.xml";

/// Where a table comes from.
#[derive(Debug, Clone, Copy)]
pub enum Source<'a> {
    /// A file; `-` is standard input.
    File(&'a Path),
    /// The contents of a file.
    Bytes(&'a [u8]),
    /// Columns in memory.
    Memory(&'a Table<'a>),
    /// A file that is already open, and its name.
    Open(&'a Path, &'a File),
}

/// A source that gives the same rows each time: a file is held open, so that replacing it changes
/// nothing, and a pipe is copied to a nameless temporary file.
#[derive(Debug)]
pub(crate) struct Replay<'a> {
    source: Source<'a>,
    file: Option<File>,
    stamp: Option<(u64, SystemTime)>,
}

pub(super) type Bytes<'a> = Box<dyn Read + 'a>;

/// A file's contents, unpacked.
pub(super) enum Format<'a> {
    Text(Bytes<'a>),
    Workbook { file: File, recalculates: bool },
    Parquet(File),
}

/// The members of a gzip file, which may be padded with zeros.
struct Gunzip<'a>(Option<GzDecoder<BufReader<Bytes<'a>>>>);

impl<'a> Replay<'a> {
    pub fn new(source: Source<'a>) -> Result<Self> {
        let file = matches!(source, Source::File(_)).then(|| source.seekable(source.bytes()?));
        let file = file.transpose().map_err(|cause| source.unreadable(&cause))?;
        Ok(Self { source, stamp: file.as_ref().and_then(stamp), file })
    }

    /// The source, from its start. Read one at a time.
    pub fn source(&self) -> Source<'_> {
        match (self.source, &self.file) {
            (Source::File(path), Some(file)) => Source::Open(path, file),
            _ => self.source,
        }
    }

    /// Fails if the file was written to since it was opened.
    pub fn check_unchanged(&self) -> Result<()> {
        if self.file.as_ref().and_then(stamp) == self.stamp {
            return Ok(());
        }
        Err(self
            .source
            .blame(Error::data("the file changed while it was read; run the command again")))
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

    /// Whether it can be read only once.
    pub(crate) fn is_pipe(self) -> bool {
        matches!(self, Self::File(path) if is_stdin(path) || !path.is_file())
    }

    /// The size of a file as it is stored; 0 where that is not known.
    pub(super) fn size(self) -> u64 {
        match self {
            Self::Open(_, file) => file.metadata().map_or(0, |file| file.len()),
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File(_) | Self::Memory(_) => 0,
        }
    }

    /// Says where bad data was found.
    pub(crate) fn blame(self, error: Error) -> Error {
        match (error.kind(), self.path()) {
            (ErrorKind::Data, Some(_)) => error.in_file(self.name()),
            _ => error,
        }
    }

    pub(super) fn unreadable(self, cause: &io::Error) -> Error {
        match cause.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) {
            Some(error) => error.clone(),
            None => Error::io(format!("read {}", self.name()), cause),
        }
    }

    /// Tells the format by its first bytes, and unpacks it.
    pub(super) fn format(self) -> Result<Format<'a>> {
        let format = self.bytes().and_then(|bytes| unpack(bytes, |all| self.seekable(all), true));
        format.map_err(|cause| self.unreadable(&cause))
    }

    /// The hash of a file's bytes; `None` for a pipe, which has been used up.
    pub(super) fn hash(self) -> Result<Option<Sha256>> {
        let read = || {
            let (mut hash, mut bytes) =
                (Sha256::new(), BufReader::with_capacity(1 << 16, self.bytes()?));
            while let len @ 1.. = bytes.fill_buf()?.len() {
                hash.update(bytes.buffer());
                bytes.consume(len);
            }
            Ok(hash)
        };
        (!self.is_pipe()).then(read).transpose().map_err(|cause| self.unreadable(&cause))
    }

    fn path(self) -> Option<&'a Path> {
        match self {
            Self::File(path) | Self::Open(path, _) => Some(path),
            Self::Bytes(_) | Self::Memory(_) => None,
        }
    }

    fn bytes(self) -> io::Result<Bytes<'a>> {
        Ok(match self {
            Self::File(path) if is_stdin(path) => Box::new(io::stdin()),
            Self::File(path) => Box::new(File::open(path)?),
            Self::Open(_, mut file) => file.rewind().map(|()| Box::new(file))?,
            Self::Bytes(bytes) => Box::new(bytes),
            Self::Memory(_) => Box::new(io::empty()),
        })
    }

    /// The file itself where there is one, and otherwise a copy of its `bytes`.
    fn seekable(self, bytes: Bytes<'_>) -> io::Result<File> {
        match self {
            Self::File(path) if !self.is_pipe() => File::open(path),
            Self::Open(_, file) => file.try_clone(),
            _ => temporary_copy(bytes),
        }
    }
}

/// Only the `outermost` layer may be gzip or a zip of a table, so that nesting ends.
fn unpack<'a>(
    mut bytes: Bytes<'a>,
    seekable: impl FnOnce(Bytes<'a>) -> io::Result<File>,
    outermost: bool,
) -> io::Result<Format<'a>> {
    let mut start = Vec::new();
    bytes.by_ref().take(10).read_to_end(&mut start)?;
    let bytes = Box::new(Cursor::new(start.clone()).chain(bytes));
    let has = |at: usize, magic: &[u8]| start.get(at..).is_some_and(|it| it.starts_with(magic));
    if let Some((.., format)) = FOREIGN.iter().find(|(at, magic, _)| has(*at, magic)) {
        return Err(refusal(format!("this is {format}")));
    }
    if has(0, b"PAR1\x15") {
        return Ok(Format::Parquet(seekable(bytes)?));
    }
    if has(0, b"\x1f\x8b") && outermost {
        let members = Gunzip(Some(GzDecoder::new(BufReader::new(bytes as Bytes))));
        return unpack_inner(Box::new(members));
    }
    if !has(0, b"PK\x03\x04") {
        return Ok(Format::Text(bytes));
    }
    let mut archive = ZipArchive::new(seekable(bytes)?)?;
    if archive.index_for_name(WORKBOOK_PART).is_some() {
        let settings = io::read_to_string(archive.by_name(WORKBOOK_PART)?.take(1 << 24))?;
        let recalculates = settings.contains("fullCalcOnLoad=\"1\"");
        return Ok(Format::Workbook { file: archive.into_inner(), recalculates });
    }
    let mut names: Vec<String> = archive.file_names().flatten().map(String::from).collect();
    names.retain(|name| {
        !name.ends_with('/') && !name.starts_with("__MACOSX/") && !name.ends_with(".DS_Store")
    });
    match &names[..] {
        [name] if outermost => unpack_inner(Box::new(temporary_copy(archive.by_name(name)?)?)),
        _ => Err(refusal(format!(
            "this zip file holds {}, not one table; unzip it, or save the table as CSV or .xlsx",
            listed(names.iter().map(|name| quoted(name)))
        ))),
    }
}

fn unpack_inner(bytes: Bytes<'_>) -> io::Result<Format<'_>> {
    unpack(bytes, temporary_copy, false)
}

fn refusal(problem: String) -> io::Error {
    io::Error::other(Error::data(problem))
}

fn temporary_copy(mut bytes: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut bytes, &mut file)?;
    file.rewind().map(|()| file)
}

fn stamp(file: &File) -> Option<(u64, SystemTime)> {
    file.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok()
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

impl Read for Gunzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let rest = member.get_mut();
            while rest.fill_buf()?.first() == Some(&0) {
                rest.consume(1);
            }
            let has_more = !rest.fill_buf()?.is_empty();
            self.0 = self.0.take().filter(|_| has_more).map(|it| GzDecoder::new(it.into_inner()));
        }
        Ok(0)
    }
}
