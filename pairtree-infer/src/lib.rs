//! Decides with a model from `pairtree train`, on anything from a Cortex-M0 to a server. It is `no_std`, and has no
//! allocation, no `unsafe` and no reachable panic.
//!
//! ```rust
//! use pairtree_infer::{BLANK, Error, Lazy, Model, ModelRef};
//! # mod model {
//! #     pub const FINGERPRINT: u32 = 0x6F5A_2025;
//! #     pub const CAPACITY: usize = 256;
//! #     pub static BLOB: &[u8] = &pairtree_infer::Aligned(*b"\xB7PT\x01\xA7\x05\x95\xFC(\0\0\0% Zo\
//! #         \x02\x02\0\0\0\x01\0\0\0\x01\0\x0C\0\0 @\x01\x05\x80\0\x9C\xFF\xFA\0").0;
//! # }
//!
//! // `pairtree export --format rust` writes the module `model`. This one acts above 2.5 on feature 1.
//! let model = ModelRef::load(model::BLOB, model::FINGERPRINT)?;
//! assert_eq!(model.decide(&[BLANK, 3.0])?, 1);
//!
//! // Or read only the features that the decision needs.
//! let mut cache = [0.0; 2];
//! let read_sensor = |feature| if feature == 1 { 2.5 } else { unreachable!() };
//! assert_eq!(model.decide(&mut Lazy::new(&mut cache, read_sensor))?, 0);
//!
//! // Or keep a copy, which can be a `static` and can be reloaded.
//! let mut copy = Model::<{ model::CAPACITY }>::new();
//! copy.load(model::BLOB, model::FINGERPRINT)?;
//! assert_eq!(copy.get()?.score(&[0.0, 3.0])?, 250);
//! # Ok::<(), Error>(())
//! ```
//!
//! | Need | Use |
//! |---|---|
//! | Decide from bytes where they lie | [`ModelRef`] |
//! | Own the bytes, in fixed capacity | [`Model<N>`] |
//! | Set a row's costs at run time | [`ModelRef::decide_with`], [`Stakes`], [`Cut`] |
//! | Turn a level's text into its value | [`ModelRef::level`] |
//! | Say why | [`ModelRef::reasons`], [`ModelRef::forced`] |
//! | Update safely over a power cut | [`update`], [`slot`] |
//!
//! The Cargo features `level-sets`, `ensembles`, `wide`, `policy` and `formulas` each read a part of the format. `update` writes
//! flash, and `batch` scores blocks of rows. All are on by default. The repository's `docs/firmware.md` walks from training to a
//! flashed device, and `docs/format.md` specifies the blob.
#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(
    not(test),
    warn(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)
)]

#[cfg(feature = "batch")]
pub mod batch;
mod check;
mod costs;
mod error;
mod features;
#[doc(hidden)]
pub mod format;
mod formula;
mod linear;
mod math;
mod model;
mod names;
mod optional;
mod owned;
mod packed;
mod policy;
mod reasons;
pub mod slot;
mod soft_float;
mod trees;
#[cfg(feature = "update")]
pub mod update;
mod walk;

pub use costs::{Cut, Stakes};
pub use error::{Error, Part};
pub use features::{BLANK, Features, Lazy, UNSEEN};
pub use model::{Aligned, ModelRef};
pub use owned::Model;
pub use policy::Forced;
pub use reasons::{MAX_REASONS, Reason, Reasons, strongest_reasons};
