//! Deciding.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use pairtree_infer::{Lazy, Stakes};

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

/// The action for a row of `count` features.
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

/// The action with the lower expected cost, for a per-row model. The stakes are what each mistake
/// costs over the right decision: `fp - tn` and `fn - tp`.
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
        let (model, read) = (Model::get(model)?, read.ok_or(Status::PairtreeNull)?);
        // SAFETY: the caller's promise.
        let mut row =
            unsafe { Lazy::new(scratch(cache, count)?, |feature| read(context, feature)) };
        Ok(model.score(&mut row)?)
    })
}

/// The action for a score, unless the model decides per row.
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
