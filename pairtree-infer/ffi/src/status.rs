//! Errors as C sees them.

use core::ffi::{CStr, c_char};
use core::mem::MaybeUninit;

use pairtree_infer::update::Refusal;
use pairtree_infer::{Error, Part};

/// How a call ended. `pairtree_describe` puts it in words.
#[repr(i32)]
#[derive(Clone, Copy)]
#[expect(clippy::enum_variant_names, reason = "C has one namespace for all enumerators")]
pub enum Status {
    PairtreeOk = 0,
    PairtreeNull = 1,
    PairtreeEmpty = 2,
    PairtreeNotAModel = 3,
    PairtreeVersion = 4,
    PairtreeTruncated = 5,
    PairtreeMisaligned = 6,
    PairtreeChecksum = 7,
    PairtreeMalformed = 8,
    PairtreeSchema = 9,
    PairtreeNeedsEnsembles = 10,
    PairtreeNeedsLevelSets = 11,
    PairtreeNeedsWide = 12,
    PairtreeFeatureCount = 13,
    PairtreeNeedsStakes = 14,
    PairtreeNotPerRow = 15,
    PairtreeBadStakes = 16,
    PairtreeNoReasons = 17,
    PairtreeNeedsPolicy = 18,
    PairtreeNeedsFormulas = 19,
    PairtreeNeedsRow = 20,
    PairtreeManyActions = 21,
    PairtreeNoLevelNames = 22,
    PairtreeUnknownSpelling = 23,
    PairtreeFlash = 24,
    PairtreeLayout = 25,
    PairtreeTooLong = 26,
    PairtreeStale = 27,
    PairtreeRejected = 28,
    PairtreeOutOfOrder = 29,
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Empty => Self::PairtreeEmpty,
            Error::NotAModel => Self::PairtreeNotAModel,
            Error::Version { .. } => Self::PairtreeVersion,
            Error::Truncated { .. } => Self::PairtreeTruncated,
            Error::Misaligned => Self::PairtreeMisaligned,
            Error::Checksum => Self::PairtreeChecksum,
            Error::Schema { .. } => Self::PairtreeSchema,
            Error::Unsupported(Part::Ensembles) => Self::PairtreeNeedsEnsembles,
            Error::Unsupported(Part::LevelSets) => Self::PairtreeNeedsLevelSets,
            Error::Unsupported(Part::Wide) => Self::PairtreeNeedsWide,
            Error::FeatureCount { .. } | Error::Unreadable { .. } => Self::PairtreeFeatureCount,
            Error::NeedsStakes => Self::PairtreeNeedsStakes,
            Error::NotPerRow => Self::PairtreeNotPerRow,
            Error::BadStakes => Self::PairtreeBadStakes,
            Error::NoReasons => Self::PairtreeNoReasons,
            Error::Unsupported(Part::Policy) => Self::PairtreeNeedsPolicy,
            Error::Unsupported(Part::Formulas) => Self::PairtreeNeedsFormulas,
            Error::NeedsRow => Self::PairtreeNeedsRow,
            Error::ManyActions => Self::PairtreeManyActions,
            Error::NoLevelNames => Self::PairtreeNoLevelNames,
            Error::UnknownSpelling => Self::PairtreeUnknownSpelling,
            _ => Self::PairtreeMalformed,
        }
    }
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Model(error) => error.into(),
            Refusal::Flash => Self::PairtreeFlash,
            Refusal::Layout => Self::PairtreeLayout,
            Refusal::TooLong => Self::PairtreeTooLong,
            Refusal::Stale => Self::PairtreeStale,
            Refusal::Rejected => Self::PairtreeRejected,
            Refusal::OutOfOrder => Self::PairtreeOutOfOrder,
            _ => Self::PairtreeMalformed,
        }
    }
}

/// Writes what `work` gives through a pointer, and turns the outcome into a status.
#[inline(always)]
pub fn answer<T>(
    out: Option<&mut MaybeUninit<T>>,
    work: impl FnOnce() -> Result<T, Status>,
) -> Status {
    let written = out.ok_or(Status::PairtreeNull).and_then(|out| Ok(out.write(work()?)));
    written.err().unwrap_or(Status::PairtreeOk)
}

/// The cause and the remedy of a status, as a string that is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn pairtree_describe(status: i32) -> *const c_char {
    use Status::*;
    const TEXTS: [(Status, &CStr); 30] = [
        (PairtreeOk, c"no error"),
        (PairtreeNull, c"a required pointer is null"),
        (PairtreeEmpty, c"no model has been loaded, or no slot has a finished write"),
        (PairtreeNotAModel, c"not a PairTree model"),
        (PairtreeVersion, c"the model has another format version; use the release that wrote it"),
        (PairtreeTruncated, c"the model is cut short; copy it again"),
        (PairtreeMisaligned, c"the model must start at a multiple of 4 bytes"),
        (PairtreeChecksum, c"the model's checksum is wrong; copy it again"),
        (PairtreeMalformed, c"the model breaks the format's rules; export it again"),
        (PairtreeSchema, c"the model is for other columns; retrain with --schema, or rebuild"),
        (PairtreeNeedsEnsembles, c"build the library with its `ensembles` feature"),
        (PairtreeNeedsLevelSets, c"build the library with its `level-sets` feature"),
        (PairtreeNeedsWide, c"build the library with its `wide` feature"),
        (PairtreeFeatureCount, c"the row must have one value for each of the model's features"),
        (PairtreeNeedsStakes, c"the model decides per row; pass the row's stakes"),
        (PairtreeNotPerRow, c"the model was not trained with --decide per-row"),
        (PairtreeBadStakes, c"the stakes must be finite, and not both negative"),
        (PairtreeNoReasons, c"the model has no reasons; export it with --reasons"),
        (PairtreeNeedsPolicy, c"build the library with its `policy` feature"),
        (PairtreeNeedsFormulas, c"build the library with its `formulas` feature"),
        (PairtreeNeedsRow, c"the model has force rules; decide from the whole row"),
        (PairtreeManyActions, c"stakes choose between two actions; call pairtree_decide"),
        (PairtreeNoLevelNames, c"the feature has no names of levels; export with --level-names"),
        (PairtreeUnknownSpelling, c"a device cannot match this spelling; spell it as in training"),
        (PairtreeFlash, c"the flash failed, or is erased or torn here"),
        (PairtreeLayout, c"the two slots must lie apart, on whole words and pages"),
        (PairtreeTooLong, c"the image does not fit; give the slot and the buffer SLOT_BYTES"),
        (PairtreeStale, c"the image is no newer than the live model; raise --generation"),
        (PairtreeRejected, c"the image failed the caller's check"),
        (PairtreeOutOfOrder, c"an update goes open, begin, write, verify, confirm"),
    ];
    let known = TEXTS.iter().find(|(known, _)| *known as i32 == status);
    known.map_or(c"unknown status", |(_, text)| text).as_ptr()
}
