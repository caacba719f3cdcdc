//! One cell, as its source typed it.

use std::borrow::Cow;

use chrono::{NaiveDateTime, NaiveTime};

/// What a cell holds. Only text is ever parsed, so no decimal mark can change a typed number.
///
/// Floats are kept as their bits, so that cells can be hashed. An empty text and NaN are blanks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Cell<T> {
    Text(T),
    Single(u32),
    Double(u64),
    /// A whole number that an `f64` may not hold exactly.
    Integer(i128),
    Truth(bool),
    Date(NaiveDateTime),
    Time(NaiveTime),
}

pub(super) type OwnedCell = Cell<Box<str>>;

impl<'a> Cell<&'a str> {
    /// The cell as a level's name, in output or in a message.
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => return text.into(),
            _ if self.number().is_some_and(f64::is_nan) => String::new(),
            Self::Single(bits) => f32::from_bits(bits).to_string(),
            Self::Double(bits) => f64::from_bits(bits).to_string(),
            Self::Integer(value) => value.to_string(),
            Self::Truth(value) => value.to_string(),
            Self::Date(moment) if moment.time() == NaiveTime::MIN => moment.date().to_string(),
            Self::Date(moment) => moment.to_string(),
            Self::Time(time) => time.to_string(),
        }
        .into()
    }

    /// The value of a typed number.
    #[inline]
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Single(bits) => Some(f32::from_bits(bits).into()),
            Self::Double(bits) => Some(f64::from_bits(bits)),
            Self::Integer(value) => Some(value as f64),
            _ => None,
        }
    }
}

impl OwnedCell {
    pub fn blank() -> Self {
        Self::Text(Box::default())
    }

    pub fn of_number(value: f64) -> Self {
        Self::Double(value.to_bits())
    }

    #[inline]
    pub fn borrow(&self) -> Cell<&str> {
        self.map_text(|text| &**text)
    }
}

impl<T> Cell<T> {
    #[inline]
    pub fn map_text<'a, U>(&'a self, convert: impl FnOnce(&'a T) -> U) -> Cell<U> {
        match *self {
            Self::Text(ref text) => Cell::Text(convert(text)),
            Self::Single(bits) => Cell::Single(bits),
            Self::Double(bits) => Cell::Double(bits),
            Self::Integer(value) => Cell::Integer(value),
            Self::Truth(value) => Cell::Truth(value),
            Self::Date(moment) => Cell::Date(moment),
            Self::Time(time) => Cell::Time(time),
        }
    }
}
