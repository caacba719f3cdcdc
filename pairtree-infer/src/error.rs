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
        /// The latest version that this crate reads.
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
    /// A [`Features`](crate::Features) gave no value for a feature that the decision needs.
    Unreadable {
        /// The feature's index.
        feature: usize,
    },
    /// The model has force rules, so a score alone does not settle the action.
    NeedsRow,
    /// The model has more than two actions, so one pair of stakes cannot decide.
    ManyActions,
    /// The feature is numeric, or the blob was exported without the names of its levels.
    NoLevelNames,
    /// A date, or text outside ASCII, is not spelt as any level was, so only the host could match it.
    UnknownSpelling,
}

/// Why a decision stopped. Unlike an [`Error`], it is returned in a register.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Stop {
    FeatureCount,
    Unreadable(u16),
    NeedsStakes,
    BadStakes,
    Malformed,
}

/// A part of the format that a Cargo feature can leave out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// Sums of trees.
    Ensembles,
    /// Tests on nominal features.
    LevelSets,
    /// The wide layout.
    Wide,
    /// Blank codes, a moved cut-off and the names of levels.
    Policy,
    /// Costs, derived features and force rules.
    Formulas,
}

impl Part {
    /// The name of the Cargo feature that reads this part.
    pub const fn feature(self) -> &'static str {
        match self {
            Self::Ensembles => "ensembles",
            Self::LevelSets => "level-sets",
            Self::Wide => "wide",
            Self::Policy => "policy",
            Self::Formulas => "formulas",
        }
    }

    pub(crate) const fn is_built(self) -> bool {
        match self {
            Self::Ensembles => cfg!(feature = "ensembles"),
            Self::LevelSets => cfg!(feature = "level-sets"),
            Self::Wide => cfg!(feature = "wide"),
            Self::Policy => cfg!(feature = "policy"),
            Self::Formulas => cfg!(feature = "formulas"),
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
                "the model has format version {found}, and this build reads up to {supported}; \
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
            Self::Unreadable { feature } => {
                write!(f, "feature {feature} could not be read; give BLANK for a missing value")
            }
            Self::NeedsRow => f.write_str("the model has force rules; decide from the whole row"),
            Self::ManyActions => f.write_str("stakes choose between two actions; call decide"),
            Self::NoLevelNames => {
                f.write_str("the feature has no names of levels; export with --level-names")
            }
            Self::UnknownSpelling => f.write_str(
                "a device cannot match this spelling; spell it as in training, or pass UNSEEN",
            ),
        }
    }
}

impl core::error::Error for Error {}
