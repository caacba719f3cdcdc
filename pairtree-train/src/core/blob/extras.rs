//! Writes the optional parts of a blob.

use std::collections::BTreeMap;

use pairtree_infer::format::{BlankCode, Extra, Formula, Runs, Vote};
use serde::Serialize;

use super::{Parts, names};
use crate::core::{Program, Schema};

/// The bytes that end a blob; none if it needs no optional part.
pub(super) fn write(
    schema: &Schema,
    parts: Parts,
    tested: &[usize],
    runs: Option<Runs<'_>>,
    votes: &[Vote],
) -> Vec<u8> {
    let policy = &schema.policy;
    let votes = items(votes);
    let codes = blank_codes(&policy.blank_codes, &policy.places_read(tested));
    let targeted = |list: &[(u16, Program)]| formulas(list.iter().map(|(at, it)| (*at, it)));
    let (derived, rules) = (targeted(&policy.derived), targeted(&policy.rules));
    let costs = formulas((1..).zip(&policy.costs));
    let names = if parts.level_names { names::write(schema) } else { Vec::new() };
    let inputs = policy.inputs.len() as u16;
    let extras = [
        runs.map(Extra::Runs),
        unless_empty(&votes).map(Extra::Votes),
        // A tree of actions has the offset in its leaves.
        (policy.offset != 0 && !parts.actions_only).then_some(Extra::Offset(policy.offset)),
        unless_empty(&codes).map(Extra::BlankCodes),
        (inputs != 0).then_some(Extra::Inputs(inputs)),
        unless_empty(&derived).map(Extra::Derived),
        unless_empty(&rules).map(Extra::Rules),
        unless_empty(&costs).map(Extra::Costs),
        unless_empty(&names).map(Extra::LevelNames),
    ];
    let extras = Vec::from_iter(extras.into_iter().flatten());
    if extras.is_empty() { Vec::new() } else { items([extras]) }
}

fn unless_empty(bytes: &[u8]) -> Option<&[u8]> {
    (!bytes.is_empty()).then_some(bytes)
}

/// Postcard items, one after another.
pub(super) fn items(items: impl IntoIterator<Item: Serialize>) -> Vec<u8> {
    let append = |bytes, item| postcard::to_extend(&item, bytes).expect("a vector grows to fit");
    items.into_iter().fold(Vec::new(), append)
}

/// A bitmap of `len` bits, with these set.
pub(crate) fn bitmap(len: usize, set: impl IntoIterator<Item = usize>) -> Vec<u8> {
    let mut bytes = vec![0; len.div_ceil(8)];
    set.into_iter().for_each(|bit| bytes[bit / 8] |= 1 << (bit % 8));
    bytes
}

fn formulas<'a>(programs: impl Iterator<Item = (u16, &'a Program)>) -> Vec<u8> {
    let formula =
        |(target, it): (u16, &Program)| items([Formula { target, steps: &items(&it.steps) }]);
    programs.flat_map(formula).collect()
}

/// The codes of the places that are read, each once.
fn blank_codes(codes: &[(u16, f32)], read: &[usize]) -> Vec<u8> {
    let mut places = BTreeMap::<u32, Vec<usize>>::new();
    for &(place, code) in codes {
        if read.binary_search(&place.into()).is_ok() {
            places.entry(code.to_bits()).or_default().push(place.into());
        }
    }
    let code = |(bits, places): (u32, Vec<usize>)| {
        let places = &bitmap(places.iter().max().map_or(0, |last| last + 1), places);
        items([BlankCode { code: f32::from_bits(bits), places }])
    };
    places.into_iter().flat_map(code).collect()
}
