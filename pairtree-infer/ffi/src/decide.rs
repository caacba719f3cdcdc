//! Deciding.

use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;

use pairtree_infer::{Error, Lazy, Stakes};

use crate::arrays::{lent, scratch};
use crate::model::Model;
use crate::status::{Status, answer};

/// The most reasons given for a decision.
pub const MAX_REASONS: usize = 4;

const _: () = assert!(MAX_REASONS == pairtree_infer::MAX_REASONS);

/// The features that pushed a row towards its action, the strongest first.
#[repr(C)]
#[derive(Default)]
pub struct Reasons {
    /// How many entries of each array are set.
    count: u32,
    /// Each feature's index, which is the reason code.
    features: [u32; MAX_REASONS],
    /// How far each moved the score towards the action.
    pushes: [i32; MAX_REASONS],
}

/// The action for a row of `count` values. A per-row model works out the row's costs.
///
/// # Safety
/// `features` holds `count` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_decide(
    model: Option<&Model>,
    features: *const f32,
    count: usize,
    action: Option<&mut MaybeUninit<u16>>,
) -> Status {
    // SAFETY: the caller's promise.
    answer(action, || Ok(Model::get(model)?.decide(unsafe { lent(features, count) }?)?))
}

/// The action with the lower expected cost, for a per-row model, at stakes set at run time. They
/// are what each mistake costs over the right decision: `fp - tn` and `fn - tp`.
///
/// # Safety
/// `features` holds `count` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_decide_with(
    model: Option<&Model>,
    features: *const f32,
    count: usize,
    false_positive: f32,
    false_negative: f32,
    action: Option<&mut MaybeUninit<u16>>,
) -> Status {
    answer(action, || {
        // SAFETY: the caller's promise.
        let features = unsafe { lent(features, count) }?;
        Ok(Model::get(model)?.decide_with(features, Stakes { false_positive, false_negative })?)
    })
}

/// A row's score. With two actions, a higher score favours action 1.
///
/// # Safety
/// `features` holds `count` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_score(
    model: Option<&Model>,
    features: *const f32,
    count: usize,
    score: Option<&mut MaybeUninit<i32>>,
) -> Status {
    // SAFETY: the caller's promise.
    answer(score, || Ok(Model::get(model)?.score(unsafe { lent(features, count) }?)?))
}

/// A row's score, calling `read(context, feature)` only for the features needed, and once for each.
///
/// # Safety
/// `cache` has room for `count` values, one a feature, and `read` leaves it alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_score_lazily(
    model: Option<&Model>,
    read: Option<unsafe extern "C" fn(context: *mut c_void, feature: usize) -> f32>,
    context: *mut c_void,
    cache: *mut f32,
    count: usize,
    score: Option<&mut MaybeUninit<i32>>,
) -> Status {
    answer(score, || {
        // SAFETY: the caller's promise.
        Ok(Model::get(model)?.score(&mut unsafe { lazy(read, context, cache, count) }?)?)
    })
}

/// A row's action, reading its values as `pairtree_score_lazily` does.
///
/// # Safety
/// As for `pairtree_score_lazily`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_decide_lazily(
    model: Option<&Model>,
    read: Option<unsafe extern "C" fn(context: *mut c_void, feature: usize) -> f32>,
    context: *mut c_void,
    cache: *mut f32,
    count: usize,
    action: Option<&mut MaybeUninit<u16>>,
) -> Status {
    answer(action, || {
        // SAFETY: the caller's promise.
        Ok(Model::get(model)?.decide(&mut unsafe { lazy(read, context, cache, count) }?)?)
    })
}

/// # Safety
/// As for `pairtree_score_lazily`.
unsafe fn lazy<'a>(
    read: Option<unsafe extern "C" fn(context: *mut c_void, feature: usize) -> f32>,
    context: *mut c_void,
    cache: *mut f32,
    count: usize,
) -> Result<Lazy<'a, impl FnMut(usize) -> f32>, Status> {
    let read = read.ok_or(Status::PairtreeNull)?;
    // SAFETY: the caller's promise.
    Ok(unsafe { Lazy::new(scratch(cache, count)?, move |feature| read(context, feature)) })
}

/// The number of the first force rule that holds on a row, or -1 if none does.
///
/// # Safety
/// `features` holds `count` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_forced(
    model: Option<&Model>,
    features: *const f32,
    count: usize,
    rule: Option<&mut MaybeUninit<i32>>,
) -> Status {
    answer(rule, || {
        // SAFETY: the caller's promise.
        let forced = Model::get(model)?.forced(unsafe { lent(features, count) }?)?;
        Ok(forced.map_or(-1, |forced| forced.rule as i32))
    })
}

/// The value that a nominal feature takes for `len` bytes of UTF-8: a level's code, NAN or -1. The
/// blob must have been exported with `--level-names`.
///
/// # Safety
/// The `len` bytes are readable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_level(
    model: Option<&Model>,
    feature: usize,
    text: *const c_char,
    len: usize,
    value: Option<&mut MaybeUninit<f32>>,
) -> Status {
    answer(value, || {
        // SAFETY: the caller's promise.
        let text = str::from_utf8(unsafe { lent(text.cast(), len) }?);
        Ok(Model::get(model)?.level(feature, text.or(Err(Error::UnknownSpelling))?)?)
    })
}

/// The action for a score, unless the model decides per row or has force rules.
#[unsafe(no_mangle)]
pub extern "C" fn pairtree_action(
    model: Option<&Model>,
    score: i32,
    action: Option<&mut MaybeUninit<u16>>,
) -> Status {
    answer(action, || Ok(Model::get(model)?.action(score)?))
}

/// The cut that stakes set on a per-row model's score. The action is `score > cut`.
#[unsafe(no_mangle)]
pub extern "C" fn pairtree_cut(
    model: Option<&Model>,
    false_positive: f32,
    false_negative: f32,
    cut: Option<&mut MaybeUninit<i32>>,
) -> Status {
    answer(cut, || Ok(Model::get(model)?.cut(Stakes { false_positive, false_negative })?.0))
}

/// The probability of label 1 that a per-row model's score stands for.
#[unsafe(no_mangle)]
pub extern "C" fn pairtree_probability(
    model: Option<&Model>,
    score: i32,
    probability: Option<&mut MaybeUninit<f32>>,
) -> Status {
    answer(probability, || Ok(Model::get(model)?.probability(score)?))
}

/// The features that pushed a row furthest towards `action`, the one that it was given.
///
/// # Safety
/// `features` holds `count` values, and `credits` has room for as many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_get_reasons(
    model: Option<&Model>,
    features: *const f32,
    count: usize,
    action: u16,
    credits: *mut i32,
    reasons: Option<&mut MaybeUninit<Reasons>>,
) -> Status {
    answer(reasons, || {
        // SAFETY: the caller's promise.
        let (features, credits) = unsafe { (lent(features, count)?, scratch(credits, count)?) };
        let ranked = Model::get(model)?.reasons(features, action, credits)?;
        let mut reasons = Reasons { count: ranked.len() as u32, ..Reasons::default() };
        let entries = reasons.features.iter_mut().zip(&mut reasons.pushes);
        for ((feature, push), reason) in entries.zip(&ranked) {
            (*feature, *push) = (reason.feature.into(), reason.push);
        }
        Ok(reasons)
    })
}
