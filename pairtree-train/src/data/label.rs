//! Which of the label's values calls for which action.

use std::cmp::Reverse;

use super::Field;
use super::gather::Gathered;
use super::levels::{Dictionary, Value};
use crate::core::limits;
use crate::core::text::{fold, listed, quoted, shell_word};
use crate::core::words::{count, counted};
use crate::formula::spell_column;
use crate::table::{Block, Coded};
use crate::{Error, Result};

/// The values whose meaning needs no `--positive`: the negative one, then the positive one.
const CONVENTIONS: [[&str; 2]; 3] = [["0", "1"], ["false", "true"], ["no", "yes"]];

/// The column of outcomes.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Label {
    pub column: String,
    /// The value that calls for each action.
    pub classes: Vec<String>,
    /// Whether the negative value is unknown, so that every value but the positive one is negative.
    pub open: bool,
}

impl Label {
    /// A label of two classes. Unless it is `given`, the positive one is that of an `earlier` model.
    pub(super) fn binary(
        column: &str,
        table: &Gathered,
        given: Option<&str>,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let (values, mut positive) = (table.labels.values(None), given);
        if let Some(earlier) = earlier {
            let class_of = earlier.classifier();
            let same = values.iter().find(|value| class_of(&value.folded) == Some(1));
            if let Some(given) =
                given.filter(|given| same.is_some() && class_of(&fold(given)) == Some(0))
            {
                let given = shell_word(given);
                return Err(Error::usage(format!(
                    "--positive {given} would swap the actions of the --schema model"
                )));
            }
            positive = given
                .or(same.map(|value| &value.text).or(earlier.classes.get(1)).map(String::as_str));
        }
        if values.len() > 2 {
            let positive = positive.map(|text| fold(text).into_owned());
            return Err(too_many_values(column, table, values, positive));
        }
        let shown = listed(values.iter().map(|value| quoted(&value.text)));
        let holds = format!("the label {} holds {shown}", quoted(column));
        let fits =
            |pair: &&[&str; 2]| values.iter().all(|value| pair.contains(&value.folded.as_str()));
        let convention = CONVENTIONS.iter().find(fits);
        let positive = positive.or(convention.map(|pair| pair[1])).ok_or_else(|| {
            Error::data(format!(
                "{holds}; say which value calls for action 1 with --positive VALUE"
            ))
        })?;
        let (hits, others): (Vec<_>, Vec<_>) =
            values.iter().partition(|value| value.folded == fold(positive));
        if others.len() > 1 {
            return Err(Error::data(format!(
                "{holds}, but --positive is {}; give one of them",
                quoted(positive)
            )));
        }
        let opposite =
            convention.and_then(|pair| pair.iter().find(|value| **value != fold(positive)));
        let negative = others.first().map(|value| value.text.as_str()).or(opposite.copied());
        let positive = hits.first().map_or(positive, |value| &value.text);
        Ok(negative.map_or_else(
            || Self::of_positive(column, positive),
            |negative| Self {
                column: column.into(),
                classes: vec![negative.into(), positive.into()],
                open: false,
            },
        ))
    }

    /// A label of which only the positive value is known.
    pub(super) fn of_positive(column: &str, positive: &str) -> Self {
        Self {
            column: column.into(),
            classes: vec![format!("not {positive}"), positive.into()],
            open: true,
        }
    }

    /// A label of 0 and 1, or of another pair whose meaning is plain.
    pub(super) fn conventional(column: &str) -> Self {
        Self {
            column: column.into(),
            classes: CONVENTIONS[0].map(String::from).into(),
            open: false,
        }
    }

    /// A label of any number of classes, in rising order: as numbers if all are numbers.
    pub(super) fn of_classes(column: &str, cells: &Dictionary) -> Result<Self> {
        let mut classes: Vec<String> =
            cells.values(None).into_iter().map(|value| value.text).collect();
        if classes.len() > limits::LEVELS {
            let limit = count(limits::LEVELS as u64);
            return Err(Error::data(format!(
                "the label {} is past the limit of {limit} classes",
                quoted(column)
            )));
        }
        classes.sort();
        if classes.iter().all(|class| class.parse::<f64>().is_ok()) {
            let number = |class: &String| class.parse().unwrap_or(0.0);
            classes.sort_by(|a, b| f64::total_cmp(&number(a), &number(b)));
        }
        Ok(Self { column: column.into(), classes, open: false })
    }

    /// Gives the class of folded text. Any plain pair of values may stand in for another.
    pub(super) fn classifier(&self) -> impl Fn(&str) -> Option<u16> + use<> {
        let folded = self.classes.iter().map(|class| fold(class).into_owned());
        let mut classes: foldhash::HashMap<String, u16> = folded.zip(0..=u16::MAX).collect();
        let class_of = |pair: &[&str; 2]| Some([*classes.get(pair[0])?, *classes.get(pair[1])?]);
        if let Some(sides) = CONVENTIONS.iter().find_map(class_of).filter(|_| classes.len() == 2) {
            classes.extend(
                CONVENTIONS.iter().flat_map(|pair| pair.map(String::from).into_iter().zip(sides)),
            );
        }
        // `true` and `1` are one class, whichever came first.
        for [one, other] in [["1", "true"], ["true", "1"], ["0", "false"], ["false", "0"]] {
            if let Some(&class) = classes.get(one) {
                classes.entry(other.into()).or_insert(class);
            }
        }
        let otherwise = self.open.then_some(0);
        move |folded| classes.get(folded).copied().or(otherwise)
    }

    /// The class of each training row.
    pub(super) fn classes_of(&self, cells: &Coded) -> Vec<u16> {
        let class_of = self.classifier();
        cells.map(|text| class_of(&fold(text)).unwrap_or_default())
    }

    /// The class of each of `rows` when scoring; `None` where there is no label.
    pub(super) fn read(
        &self,
        field: &Field,
        block: &Block<'_>,
        rows: &[u32],
    ) -> Result<Vec<Option<u16>>> {
        let class_of = self.classifier();
        // Two unknown values mean a third class, or a misspelt positive one.
        let mut negative = None;
        let classes = field.texts(block, rows).map(|text| {
            let folded = fold(text).into_owned();
            match class_of(&folded) {
                _ if field.is_blank(&folded) => Ok(None),
                class if folded == "na" => Ok(class.filter(|_| !self.open)),
                Some(0) if self.open && *negative.get_or_insert(folded.clone()) != folded => {
                    Err(())
                }
                class => class.map(Some).ok_or(()),
            }
        });
        let unknown = |row: u32| {
            let (value, known) =
                (quoted(&field.text(block, row)), listed(self.classes.iter().map(|it| quoted(it))));
            let remedy = "correct it, leave the row out with --where, or give --positive";
            field.error(
                block,
                row,
                &format!("{value} is not one of the label's values, {known}; {remedy}"),
            )
        };
        classes
            .into_iter()
            .zip(rows)
            .map(|(class, &row)| class.map_err(|()| unknown(row)))
            .collect()
    }
}

fn too_many_values(
    column: &str,
    table: &Gathered,
    mut values: Vec<Value>,
    positive: Option<String>,
) -> Error {
    values.sort_by_key(|value| (positive.as_deref() != Some(&value.folded), Reverse(value.count)));
    let shown = |values: &[Value]| listed(values.iter().map(|value| quoted(&value.text)));
    let (usual, odd) = values.split_at(2);
    let is_odd =
        table.labels.coded.map(|text| usual.iter().all(|value| value.folded != fold(text)));
    let rows: Vec<usize> = (0..is_odd.len()).filter(|&row| is_odd[row]).collect();
    let test = |sign, value: &Value| {
        format!("{} {sign} \"{}\"", spell_column(column), value.text.replace('"', "\"\""))
    };
    let filter = match odd {
        [value] => test("!=", value),
        _ => format!("{} or {}", test("==", &usual[0]), test("==", &usual[1])),
    };
    Error::data(format!(
        "the label {} must have two values, but besides {} it holds {} on {}: {}; correct them, or \
         leave them out with --where {}",
        quoted(column),
        shown(usual).replacen("\", \"", "\" and \"", 1),
        shown(odd),
        counted(rows.len() as u64, "row"),
        table.places.listed(&rows),
        shell_word(&filter)
    ))
}
