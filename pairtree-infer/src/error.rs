//! Why a blob was refused, or a decision could not be made.

use core::fmt;

use crate::format::VERSION;

/// Why a blob was refused, or a decision could not be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
// With a narrower tag, a Cortex-M0 would copy errors by calling `memcpy`.
#[repr(u32)]
pub enum Error {
    /// The bytes do not start as a blob does. Erased flash gives this.
    NotAModel,
    /// The blob is in a format that this crate does not read.
    Version {
        /// The blob's version.
        found: u8,
        /// The version that this crate reads.
        supported: u8,
    },
    /// The bytes end before the blob does.
    Truncated {
        /// The blob's length, as far as it could be read.
        needed: usize,
        /// The number of bytes given.
        found: usize,
    },
    /// The bytes do not start at a multiple of 4. See [`Aligned`](crate::Aligned).
    Misaligned,
    /// The bytes changed after they were written.
    Checksum,
    /// The checksum holds, but the contents break the format's rules.
    Malformed,
    /// The model was trained for other features, levels or actions.
    Schema {
        /// The blob's fingerprint.
        found: u32,
        /// The fingerprint that the caller was built for.
        expected: u32,
    },
    /// The blob needs a Cargo feature that is switched off.
    Unsupported(Part),
    /// The blob does not fit a [`Model`](crate::Model).
    Capacity {
        /// The blob's length in bytes.
        needed: usize,
        /// The bytes available.
        capacity: usize,
    },
    /// A [`Model`](crate::Model) has not been loaded, or a slot has no finished write.
    Empty,
    /// A row, cache or scratch slice does not have one entry for each feature.
    FeatureCount {
        /// The model's number of features.
        expected: usize,
        /// The slice's length.
        found: usize,
    },
    /// The model decides per row, and was given no costs.
    NeedsStakes,
    /// The model holds its actions, so it has no probability and takes no costs.
    NotPerRow,
    /// A stake is not finite, or both are negative.
    BadStakes,
    /// The blob was exported without reasons.
    NoReasons,
}

/// A part of the format that a Cargo feature can leave out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// The dense layout.
    Ensembles,
    /// Tests on nominal features.
    LevelSets,
    /// The wide layout.
    Wide,
}

impl Part {
    /// The name of the Cargo feature that reads this part.
    pub const fn feature(self) -> &'static str {
        match self {
            Self::Ensembles => "ensembles",
            Self::LevelSets => "level-sets",
            Self::Wide => "wide",
        }
    }

    pub(crate) const fn is_built(self) -> bool {
        match self {
            Self::Ensembles => cfg!(feature = "ensembles"),
            Self::LevelSets => cfg!(feature = "level-sets"),
            Self::Wide => cfg!(feature = "wide"),
        }
    }

    pub(crate) fn require(self) -> Result<(), Error> {
        ensure(self.is_built(), Error::Unsupported(self))
    }
}

impl Error {
    pub(crate) const fn version(found: u8) -> Self {
        Self::Version { found, supported: VERSION }
    }
}

#[inline(always)]
pub(crate) fn ensure(holds: bool, otherwise: Error) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotAModel => f.write_str("not a PairTree model"),
            Self::Version { found, supported } => write!(
                f,
                "the model has format version {found}, and this build reads version {supported}; \
                 use the release that wrote it"
            ),
            Self::Truncated { needed, found } => {
                write!(f, "the model is cut short, at {found} bytes of {needed}; copy it again")
            }
            Self::Misaligned => f.write_str("the model must start at a multiple of 4 bytes"),
            Self::Checksum => f.write_str("the model is damaged (wrong checksum); copy it again"),
            Self::Malformed => f.write_str("the model breaks the format's rules; export it again"),
            Self::Schema { found, expected } => write!(
                f,
                "the model's schema is {found:#010x}, not {expected:#010x}; \
                 retrain with --schema, or rebuild for this model"
            ),
            Self::Unsupported(part) => {
                write!(f, "the model needs pairtree-infer's `{}` feature", part.feature())
            }
            Self::Capacity { needed, capacity } => write!(
                f,
                "the model needs {needed} bytes, and there is room for {capacity}; \
                 retrain with --max-bytes {capacity}"
            ),
            Self::Empty => f.write_str("no model has been written here"),
            Self::FeatureCount { expected, found } => {
                write!(f, "the model has {expected} features, and was given {found}")
            }
            Self::NeedsStakes => f.write_str("the model decides per row; pass the row's costs"),
            Self::NotPerRow => f.write_str("the model was not trained with --decide per-row"),
            Self::BadStakes => f.write_str("the stakes must be finite, and not both negative"),
            Self::NoReasons => f.write_str("the model has no reasons; export it with --reasons"),
        }
    }
}

impl core::error::Error for Error {}
