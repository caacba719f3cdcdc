//! Errors, with where they lie and what caused them.

use std::sync::Arc;
use std::{fmt, io};

use super::text::quoted;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Its message names the place, the cause and the remedy.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    position: Box<Position>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// Who or what is at fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option is out of range, or contradicts another.
    Usage,
    /// The data cannot be read or used as asked.
    Data,
    /// A model is damaged, or unsuited to the request.
    Model,
    /// The operating system refused a read or a write.
    Io(io::ErrorKind),
    /// The caller's [`Progress`](crate::progress::Progress) asked to stop.
    Interrupted,
}

/// Where in the input an error lies, as far as that is known.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The file's name.
    pub file: Option<String>,
    /// The row.
    pub place: Option<Place>,
    /// The column's name.
    pub column: Option<String>,
}

/// Where a row lies, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The line that an editor shows, or a sheet's row.
    Line(u64),
    /// The position among the rows of a Parquet file or of a table in memory.
    Row(u64),
}

impl Error {
    /// A bad option.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// Bad data.
    pub fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    /// A bad model.
    pub fn model(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Model, message)
    }

    /// A failed read or write. `attempt` completes "cannot ...", as in "read loans.csv".
    pub fn io(attempt: impl fmt::Display, cause: &io::Error) -> Self {
        let copy = cause.raw_os_error().map(io::Error::from_raw_os_error);
        Self::new(ErrorKind::Io(cause.kind()), format!("cannot {attempt}: {cause}"))
            .caused_by(copy.unwrap_or_else(|| io::Error::new(cause.kind(), cause.to_string())))
    }

    pub(crate) fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted")
    }

    fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), position: Box::default(), source: None }
    }

    pub(crate) fn caused_by(self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(cause)), ..self }
    }

    /// Puts some context, such as a setting's name, before the message.
    pub fn within(self, context: impl fmt::Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }

    /// Names the file, unless the error already names one.
    pub fn in_file(mut self, name: impl fmt::Display) -> Self {
        if self.position.file.is_some() {
            return self;
        }
        self.position.file = Some(name.to_string());
        self.within(name)
    }

    pub(crate) fn at(mut self, place: Place) -> Self {
        self.position.place = Some(place);
        self.within(place)
    }

    pub(crate) fn at_cell(mut self, place: Place, column: &str) -> Self {
        (self.position.place, self.position.column) = (Some(place), Some(column.into()));
        self.within(format_args!("{place}, column {}", quoted(column)))
    }

    /// Who or what is at fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where in the input the fault lies.
    pub fn position(&self) -> &Position {
        &self.position
    }
}

/// An error's message or a notice, with each setting as a front end spells it.
///
/// The library writes a setting as `--name`, and users' text in double quotes or backticks, which
/// is left alone. `spell` is given the name, and returns `None` to keep it.
pub fn spell_settings(text: &str, spell: impl Fn(&str) -> Option<String>) -> String {
    let (mut spelled, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let is_past_name = |c: char| !(c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
        let len = match first {
            '"' | '`' => rest[1..].find(first).map_or(1, |end| end + 2),
            '-' => rest.find(is_past_name).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let piece;
        (piece, rest) = rest.split_at(len);
        spelled += piece.strip_prefix("--").and_then(&spell).as_deref().unwrap_or(piece);
    }
    spelled
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.message == other.message
    }
}

impl Eq for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Row(row) => write!(f, "row {row}"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_deref().map(|cause| cause as _)
    }
}
