//! Encodes trees as a device blob, and decides with it through `pairtree-infer`.

mod actions;
mod batch;
mod encode;
mod extras;
mod groups;
mod names;
mod packed;
#[cfg(test)]
mod policy_tests;
#[cfg(test)]
pub(crate) mod samples;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use pairtree_infer::ModelRef;
use pairtree_infer::format::{ALIGNMENT, Frame, Output};

pub(crate) use self::actions::tree_of_actions;
use self::encode::Plan;
pub(crate) use self::extras::bitmap;
pub(crate) use self::groups::Groups;
use super::{Ensemble, Tree};
use crate::core::{Decide, Kind, Schema};
use crate::{Error, Result};

/// What a blob holds beyond the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Parts {
    /// Adds what reason codes need.
    pub reasons: bool,
    /// Drops the leaf scores and merges leaves that then agree.
    pub actions_only: bool,
    /// Adds the table that turns a level's text into its value.
    pub level_names: bool,
}

self_cell::self_cell!(
    /// Words, so that the bytes are aligned, and the model that borrows them.
    struct Loaded {
        owner: Vec<u32>,
        #[covariant]
        dependent: ModelRef,
    }
    impl {Debug}
);

/// A checked device blob.
#[derive(Debug, Clone)]
pub struct Blob(Arc<Loaded>);

impl Blob {
    /// Encodes the trees.
    pub fn encode(schema: &Schema, ensemble: &Ensemble, parts: Parts) -> Result<Self> {
        actions::check_parts(ensemble, parts)?;
        let ensemble = actions::reduced(schema, ensemble, parts);
        let plan = Plan::new(schema, &ensemble, parts);
        if schema.policy.version_1 && plan.version() > 1 {
            return Err(Error::usage(
                "the model's firmware reads only version 1 blobs, which hold no names of levels, \
                 formulas or moved cut-off; train without --schema and rebuild the firmware",
            ));
        }
        Self::from_prefix(&plan.write(Self::fingerprint_of(schema))?)
    }

    /// The exact length that [`Self::encode`] gives, without the work of encoding.
    pub fn size(schema: &Schema, ensemble: &Ensemble, parts: Parts) -> usize {
        Plan::new(schema, &actions::reduced(schema, ensemble, parts), parts).len()
    }

    /// Checks and copies the blob at the start of `bytes`.
    pub fn from_prefix(bytes: &[u8]) -> Result<Self> {
        let len = Frame::read(bytes)?.length as usize;
        let mut words = vec![0_u32; len.div_ceil(ALIGNMENT)];
        bytemuck::cast_slice_mut(&mut words)[..len].copy_from_slice(&bytes[..len]);
        let loaded =
            Loaded::try_new(words, |words| ModelRef::load_any_schema(bytemuck::cast_slice(words)))?;
        Ok(Self(Arc::new(loaded)))
    }

    /// The number by which firmware recognises a schema: the values of a row in order, their kinds and level
    /// codes, its actions and its decision mode.
    pub fn fingerprint_of(schema: &Schema) -> u32 {
        // Spelled out, so that no change to the schema's own type can lock out deployed firmware.
        let features: Vec<(&str, Option<&[String]>)> = (schema.row())
            .map(|feature| match &feature.kind {
                Kind::Numeric => (feature.name.as_str(), None),
                Kind::Nominal(levels) => (feature.name.as_str(), Some(levels.as_slice())),
            })
            .collect();
        let described = (features, &schema.actions, schema.decide == Decide::PerRow);
        crc32fast::hash(&postcard::to_allocvec(&described).expect("a vector grows to fit"))
    }

    /// The model as a device sees it, which makes every decision.
    pub fn device(&self) -> &ModelRef<'_> {
        self.0.borrow_dependent()
    }

    /// The blob's bytes.
    pub fn bytes(&self) -> &[u8] {
        self.device().bytes()
    }

    /// The optional parts that the blob holds.
    pub fn parts(&self) -> Parts {
        let header = self.device().header();
        let (reasons, actions_only) = (header.reasons, header.output == Output::ActionOnly);
        Parts { reasons, actions_only, level_names: self.device().has_level_names() }
    }
}

impl Tree {
    /// The indices of the nodes, each split before its left subtree and that before its right.
    pub fn preorder(&self) -> impl Iterator<Item = usize> {
        let mut waiting = vec![0];
        std::iter::from_fn(move || {
            let at = waiting.pop()?;
            if let Some(split) = &self.nodes[at].split {
                waiting.extend([split.right as usize, split.left as usize]);
            }
            Some(at)
        })
    }

    /// The indices of the leaves from left to right, which is how a blob numbers them.
    pub fn leaves_in_order(&self) -> impl Iterator<Item = usize> {
        self.preorder().filter(|&at| self.nodes[at].split.is_none())
    }
}

impl From<pairtree_infer::Error> for Error {
    fn from(error: pairtree_infer::Error) -> Self {
        Self::model(error.to_string())
    }
}
