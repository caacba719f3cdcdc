//! `--ordered`: levels that have an order. Their codes follow it.

use super::gather::Cells;
use super::roles::Candidate;
use super::{Field, Usage};
use crate::core::levels::Levels;
use crate::core::text::{fold, listed, quoted};
use crate::core::{Feature, Header, Kind, UNSEEN_LEVEL, limits};
use crate::{Error, Result};

/// Gives each ordered column its levels, and returns their names. Items for one column add up.
pub(super) fn plan(
    items: &[String],
    header: &Header,
    candidates: &mut [Candidate],
) -> Result<Vec<String>> {
    let mut orders: Vec<(usize, Vec<String>)> = Vec::new();
    for item in items {
        let mut splits = item.match_indices('=').map(|(at, _)| (&item[..at], &item[at + 1..]));
        let Some((name, list)) =
            splits.clone().find(|(name, _)| header.has(name)).or(splits.next())
        else {
            return Err(Error::usage(format!(
                "--ordered {} must be COLUMN=LEVELS, as in --ordered grade=A,B,C",
                quoted(item)
            )));
        };
        let one = list.strip_prefix('`').and_then(|list| list.strip_suffix('`'));
        let levels = one.map_or_else(|| list.split(',').collect(), |level| vec![level]);
        let index = header.find(name, "--ordered")?;
        let levels = levels.into_iter().map(|it| it.trim().to_owned());
        match orders.iter_mut().find(|(known, _)| *known == index) {
            Some((_, known)) => known.extend(levels),
            None => orders.push((index, levels.collect())),
        }
    }
    let mut names = Vec::new();
    for (index, levels) in orders {
        let name = header.names[index].clone();
        let refuse = |problem: &str| {
            Err(Error::usage(format!("--ordered names {}, {problem}", quoted(&name))))
        };
        let distinct = foldhash::HashSet::from_iter(levels.iter().map(|level| fold(level)));
        if distinct.len() < levels.len().max(2)
            || distinct.contains("")
            || levels.len() > limits::LEVELS
        {
            return refuse("and must list two or more levels, each once and none empty");
        }
        let Some(candidate) = candidates.iter_mut().find(|candidate| candidate.index == index)
        else {
            return refuse("which is not a feature; name a column that is one");
        };
        let kind = Kind::Nominal(levels);
        if candidate.pinned.as_ref().is_some_and(|pinned| pinned.kind != kind) {
            return refuse(
                "whose levels in the --schema model are not these; drop one of the two options",
            );
        }
        candidate.pinned = Some(Feature { name: name.clone(), kind });
        (candidate.nominal, candidate.usage) = (true, Usage::Text);
        names.push(name);
    }
    Ok(names)
}

/// Refuses levels of an ordered column that have no place in its order.
pub(super) fn check(candidate: &Candidate, field: &Field, cells: &Cells) -> Result<()> {
    let (Some(Feature { kind: Kind::Nominal(levels), .. }), Cells::Texts(texts)) =
        (&candidate.pinned, cells)
    else {
        return Ok(());
    };
    let coder = Levels::new(levels);
    let mut unlisted = texts.values(None);
    unlisted.retain(|value| field.level(&value.text, &coder) == UNSEEN_LEVEL);
    match unlisted.is_empty() {
        true => Ok(()),
        false => Err(Error::data(format!(
            "column {} holds {}, which --ordered does not list; add each in its place, or name it in --missing",
            quoted(&field.name),
            listed(unlisted.iter().map(|value| quoted(&value.text)))
        ))),
    }
}
