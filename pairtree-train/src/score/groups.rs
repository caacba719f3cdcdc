//! Figures for each value, band or period of the `--by` column.

use foldhash::HashMap;

use super::bands::{self, Grouping};
use super::scored::Scored;
use crate::core::text::{fold, is_number_blank};
use crate::core::words;
use crate::{Error, Result};

const MOST_GROUPS: usize = 65_535;
/// With more values than this, numbers go in bands and dates in periods.
const MOST_LISTED: usize = 31;
/// With more numbers than this, they are rounded up until the bands are chosen.
const MOST_NUMBERS: usize = 4096;

/// The rows that share a value, band or period of the `--by` column.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Group<F> {
    /// The value; empty for a blank.
    pub name: String,
    /// The figures on its rows.
    #[serde(flatten)]
    pub figures: F,
}

/// Sums that can take in those of other rows.
pub(super) trait Merge: Default {
    fn merge(&mut self, other: Self);
}

/// The `--by` column of one batch. Without the option it is empty.
#[derive(Debug, Default, Clone)]
pub(super) struct GroupColumn {
    /// Each distinct text, and its number or NaN.
    values: Vec<(String, f64)>,
    /// For each row, an index into `values`.
    codes: Vec<u32>,
}

/// A `T` for each value of the column. Values match as levels do.
#[derive(Debug)]
pub(super) struct Groups<T> {
    grouping: Grouping,
    /// The significant digits to which numbers are rounded up, once there are many.
    digits: Option<i32>,
    index: HashMap<Key, usize>,
    entries: Vec<Entry<T>>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Key {
    Folded(String),
    Number(u64),
}

#[derive(Debug)]
struct Entry<T> {
    name: String,
    number: f64,
    rows: u64,
    sums: T,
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
    pub(super) fn of(Scored { batch, .. }: &Scored, grouped: bool) -> Self {
        if !grouped {
            return Self::default();
        }
        let mut values = Vec::new();
        let mut code_by_name = HashMap::default();
        let code = |&position: &u32| {
            *code_by_name.entry(batch.text(0, position as usize)).or_insert_with_key(|name| {
                values.push((name.trim().to_owned(), batch.number(0, position as usize)));
                values.len() as u32 - 1
            })
        };
        Self { codes: batch.picked.iter().map(code).collect(), values }
    }
}

impl<T: Merge> Groups<T> {
    pub(super) fn new(grouping: &Grouping) -> Self {
        Self {
            grouping: grouping.clone(),
            digits: None,
            index: <_>::default(),
            entries: Vec::new(),
        }
    }

    /// Calls `add` with each row's group and index.
    pub(super) fn add(
        &mut self,
        GroupColumn { values, codes }: &GroupColumn,
        mut add: impl FnMut(&mut T, usize),
    ) -> Result<()> {
        let indices = Vec::from_iter(values.iter().map(|(name, it)| self.index_of(name, *it)));
        for (row, &code) in codes.iter().enumerate() {
            let entry = &mut self.entries[indices[code as usize]];
            entry.rows += 1;
            add(&mut entry.sums, row);
        }
        if self.grouping == Grouping::Automatic && self.entries.len() > MOST_LISTED {
            self.grouping = Grouping::of(self.entries.iter().map(|it| (&*it.name, it.number)));
            self.regroup(|entry| (entry.name.clone(), entry.number));
        }
        while self.grouping == Grouping::Bands(Vec::new()) && self.numbers().count() > MOST_NUMBERS
        {
            self.digits = Some(self.digits.unwrap_or(12) - 1);
            self.regroup(|entry| (entry.name.clone(), entry.number));
        }
        if self.entries.len() > MOST_GROUPS {
            let most = words::count(MOST_GROUPS as u64);
            let problem = format!("the --by column has over {most} values; name one with fewer");
            return Err(Error::data(problem));
        }
        Ok(())
    }

    fn index_of(&mut self, name: &str, number: f64) -> usize {
        let (name, number) = match &self.grouping {
            Grouping::Bands(edges) if !number.is_nan() => {
                let rounded = self.digits.map_or(number, |digits| bands::round_up(number, digits));
                ("", if edges.is_empty() { rounded } else { bands::upper_edge(edges, number) })
            }
            Grouping::Bands(_) if is_number_blank(&fold(name)) => ("", number),
            Grouping::Periods(_) => (bands::without_time(name), f64::NAN),
            _ => (name, number),
        };
        let key = match name {
            "" if !number.is_nan() => Key::Number((number + 0.0).to_bits()),
            _ => Key::Folded(fold(name).into()),
        };
        *self.index.entry(key).or_insert_with(|| {
            self.entries.push(Entry { name: name.into(), number, rows: 0, sums: T::default() });
            self.entries.len() - 1
        })
    }

    /// Gives each entry another name and number, and merges those that then match.
    fn regroup(&mut self, value: impl Fn(&Entry<T>) -> (String, f64)) {
        self.index.clear();
        for entry in std::mem::take(&mut self.entries) {
            let (name, number) = value(&entry);
            let at = self.index_of(&name, number);
            self.entries[at].rows += entry.rows;
            self.entries[at].sums.merge(entry.sums);
        }
    }

    fn numbers(&self) -> impl Iterator<Item = (f64, u64)> {
        self.entries.iter().map(|it| (it.number, it.rows)).filter(|it| !it.0.is_nan())
    }

    /// Each group's sums, by name: numbers in rising order, then text.
    pub(super) fn finish(mut self) -> Result<Vec<(String, T)>> {
        match std::mem::replace(&mut self.grouping, Grouping::Each) {
            Grouping::Bands(_) if self.numbers().next().is_none() => {
                return Err(Error::data("--by asks for bands, but its column holds no numbers"));
            }
            Grouping::Bands(mut edges) => {
                if edges.is_empty() {
                    edges = bands::choose_edges(self.numbers().collect());
                }
                self.regroup(|entry| match entry.number {
                    number if number.is_nan() => (entry.name.clone(), number),
                    number => (bands::band_name(&edges, number), bands::upper_edge(&edges, number)),
                });
            }
            Grouping::Periods(period) => {
                let names = bands::period_names(self.entries.iter().map(|it| &*it.name), period)?;
                self.regroup(|it| (names.get(&it.name).unwrap_or(&it.name).clone(), f64::NAN));
            }
            Grouping::Automatic | Grouping::Each => {}
        }
        let order = |entry: &Entry<T>| (entry.number.is_nan(), entry.number.max(f64::MIN));
        self.entries.sort_by(|a, b| {
            let (x, y) = (order(a), order(b));
            x.0.cmp(&y.0).then(x.1.total_cmp(&y.1)).then(a.name.cmp(&b.name))
        });
        Ok(self.entries.into_iter().map(|entry| (entry.name, entry.sums)).collect())
    }
}
