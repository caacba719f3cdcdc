//! Loading.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use pairtree_infer::ModelRef;
use pairtree_infer::slot::Slot;

use crate::arrays::lent;
use crate::status::{Status, answer};

/// A checked model. It points into the bytes that it was loaded from, which must stay unchanged
/// while it is used. One that is all zeros is empty, and a failed load leaves it as it was.
#[repr(C)]
pub struct Model {
    loaded: usize,
    opaque: [MaybeUninit<usize>; 71],
}

const _: () = assert!(size_of::<ModelRef>() <= size_of::<Model>() - size_of::<usize>());
const _: () = assert!(align_of::<ModelRef>() <= align_of::<usize>());

/// Marks a loaded model, so that stray bytes are unlikely to pass for one.
const LOADED: usize = 0x5054_4F4B;

impl Model {
    pub(crate) fn new(model: ModelRef<'static>) -> Self {
        let mut opaque = [MaybeUninit::uninit(); _];
        // SAFETY: the size and the alignment are asserted above.
        unsafe { (&raw mut opaque).cast::<ModelRef>().write(model) };
        Self { loaded: LOADED, opaque }
    }

    #[inline(always)]
    pub(crate) fn get(model: Option<&Self>) -> Result<&ModelRef<'_>, Status> {
        let model = model.ok_or(Status::PairtreeNull)?;
        if model.loaded != LOADED {
            return Err(Status::PairtreeEmpty);
        }
        // SAFETY: only `new` sets the mark, and the loader's caller keeps the bytes alive.
        Ok(unsafe { &*model.opaque.as_ptr().cast() })
    }
}

/// What a model is.
#[repr(C)]
pub struct Info {
    /// The number of values in a row.
    features: u32,
    /// The number of actions.
    actions: u32,
    /// The blob's CRC-32, which identifies the model in logs.
    checksum: u32,
    /// Identifies the features, levels, actions and decision mode.
    fingerprint: u32,
    /// The blob's length.
    bytes: u32,
    /// Whether each row's stakes pick the action.
    per_row: bool,
    /// Whether the model can give reasons.
    reasons: bool,
    /// Whether a per-row model works out a row's stakes itself.
    costs: bool,
}

/// Checks the blob at the start of `bytes`, which lie at a multiple of 4. `fingerprint` is the
/// constant of that name from `pairtree export --format c`. Anything may follow the blob.
///
/// # Safety
/// The `len` bytes are readable, and stay unchanged while the model is used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_load(
    model: Option<&mut MaybeUninit<Model>>,
    bytes: *const c_void,
    len: usize,
    fingerprint: u32,
) -> Status {
    answer(model, || {
        // SAFETY: the caller's promise.
        Ok(Model::new(ModelRef::load(unsafe { lent(bytes.cast(), len) }?, fingerprint)?))
    })
}

/// As `pairtree_load`, for a program that learns the schema from the model.
///
/// # Safety
/// As for `pairtree_load`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_load_any_schema(
    model: Option<&mut MaybeUninit<Model>>,
    bytes: *const c_void,
    len: usize,
) -> Status {
    answer(model, || {
        // SAFETY: the caller's promise.
        Ok(Model::new(ModelRef::load_any_schema(unsafe { lent(bytes.cast(), len) }?)?))
    })
}

/// Loads one slot of `len` bytes. The status says why a slot does not count. `generation` may be null.
///
/// # Safety
/// As for `pairtree_load`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_load_slot(
    model: Option<&mut MaybeUninit<Model>>,
    bytes: *const c_void,
    len: usize,
    fingerprint: u32,
    generation: Option<&mut MaybeUninit<u32>>,
) -> Status {
    answer(model, || {
        // SAFETY: the caller's promise.
        let slot = Slot::load(unsafe { lent(bytes.cast(), len) }?, fingerprint)?;
        answer(generation, || Ok(slot.generation));
        Ok(Model::new(slot.model))
    })
}

/// Loads the valid slot with the higher generation, of two that are each `len` bytes long.
/// `slot` is set to 0 or 1; the next update goes to the other. It and `generation` may be null.
///
/// # Safety
/// Both slots are readable, and the one chosen stays unchanged while the model is used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_load_newest(
    model: Option<&mut MaybeUninit<Model>>,
    first: *const c_void,
    second: *const c_void,
    len: usize,
    fingerprint: u32,
    slot: Option<&mut MaybeUninit<u32>>,
    generation: Option<&mut MaybeUninit<u32>>,
) -> Status {
    answer(model, || {
        // SAFETY: the caller's promise.
        let slots = unsafe { [lent(first.cast(), len)?, lent(second.cast(), len)?] };
        let (index, newest) = Slot::newest(slots, fingerprint)?;
        answer(slot, || Ok(index as u32));
        answer(generation, || Ok(newest.generation));
        Ok(Model::new(newest.model))
    })
}

/// Describes a loaded model.
#[unsafe(no_mangle)]
pub extern "C" fn pairtree_get_info(
    model: Option<&Model>,
    info: Option<&mut MaybeUninit<Info>>,
) -> Status {
    answer(info, || {
        let model = Model::get(model)?;
        Ok(Info {
            features: model.feature_count() as u32,
            actions: model.action_count() as u32,
            checksum: model.checksum(),
            fingerprint: model.fingerprint(),
            bytes: model.bytes().len() as u32,
            per_row: model.is_per_row(),
            reasons: model.has_reasons(),
            costs: model.has_costs(),
        })
    })
}
