//! Figures for each value of the `--by` column.

use foldhash::HashMap;

use super::scored::Scored;
use crate::core::text::fold;
use crate::core::words;
use crate::{Error, Result};

const MOST_GROUPS: usize = 65_535;

/// The rows that share a value of the `--by` column.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Group<F> {
    /// The value; empty for a blank.
    pub name: String,
    /// The figures on its rows.
    #[serde(flatten)]
    pub figures: F,
}

/// The `--by` column of one batch. Without the option it is empty.
#[derive(Debug, Default)]
pub(super) struct GroupColumn {
    names: Vec<String>,
    /// For each row, an index into `names`.
    codes: Vec<u32>,
}

/// A `T` for each value of the column. Values match as levels do.
#[derive(Debug, Default)]
pub(super) struct Groups<T> {
    index_by_folded_name: HashMap<String, usize>,
    groups: Vec<(String, T)>,
}

/// The `--by` column as the table spells it. It is the first of the stream's text columns.
pub(super) fn column_name(by: Option<&str>, text_names: &[String]) -> Result<Option<String>> {
    match by.zip(text_names.first()) {
        Some((by, name)) if by.contains(',') && !name.contains(',') => {
            Err(Error::usage("--by takes one column; run the command once for each"))
        }
        found => Ok(found.map(|(_, name)| name.clone())),
    }
}

impl GroupColumn {
    pub(super) fn of(scored: &Scored, grouped: bool) -> Self {
        if !grouped {
            return Self::default();
        }
        let mut names = Vec::new();
        let mut code_by_name = HashMap::default();
        let code = |&position: &u32| {
            *code_by_name.entry(scored.batch.text(0, position as usize)).or_insert_with_key(
                |name| {
                    names.push(name.trim().to_owned());
                    names.len() as u32 - 1
                },
            )
        };
        Self { codes: scored.batch.picked.iter().map(code).collect(), names }
    }
}

impl<T: Default> Groups<T> {
    /// Calls `add` with each row's group and index.
    pub(super) fn add(
        &mut self,
        column: GroupColumn,
        mut add: impl FnMut(&mut T, usize),
    ) -> Result<()> {
        let indices: Vec<_> = column.names.into_iter().map(|name| self.index_of(name)).collect();
        if self.groups.len() > MOST_GROUPS {
            let most = words::count(MOST_GROUPS as u64);
            let problem = format!("the --by column has over {most} values; name one with fewer");
            return Err(Error::data(problem));
        }
        for (row, &code) in column.codes.iter().enumerate() {
            add(&mut self.groups[indices[code as usize]].1, row);
        }
        Ok(())
    }

    fn index_of(&mut self, name: String) -> usize {
        *self.index_by_folded_name.entry(fold(&name).into()).or_insert_with(|| {
            self.groups.push((name, T::default()));
            self.groups.len() - 1
        })
    }

    /// Each group's figures, by name: numbers in rising order, then text.
    pub(super) fn finish<F>(mut self, figures: impl Fn(T) -> F) -> Vec<Group<F>> {
        let number = |name: &str| name.parse().unwrap_or(f64::INFINITY);
        self.groups.sort_by(|(a, _), (b, _)| number(a).total_cmp(&number(b)).then(a.cmp(b)));
        self.groups.into_iter().map(|(name, sums)| Group { name, figures: figures(sums) }).collect()
    }
}
