//! Rows unlike any that the model was trained on, on which it decides by a fallback.

use super::scored::Scored;
use crate::Model;
use crate::core::{Kind, UNSEEN_LEVEL, words};
use crate::model::rules::printable;

/// In fewer rows than this, a feature can well be constant by chance.
const ROWS_TO_VARY: u64 = 10;

/// What the rows so far hold in the features that the model uses.
#[derive(Debug, Default)]
pub(super) struct Surprises {
    pub(super) rows: u64,
    /// Rows that fail the `--where` of training.
    outside: Occurrences,
    features: Vec<Values>,
}

#[derive(Debug)]
struct Values {
    feature: usize,
    blanks: Occurrences,
    unseen: Occurrences,
    /// The one value met so far, which may be NaN; `None` once there are two.
    only: Option<f32>,
}

#[derive(Debug, Default)]
struct Occurrences {
    count: u64,
    first_place: Option<String>,
}

impl Surprises {
    pub(super) fn of(scored: &Scored, used: &[usize]) -> Self {
        let Scored { batch, model, .. } = scored;
        if batch.rows.len == 0 {
            return Self::default();
        }
        let values = |&feature: &usize| {
            let column = &batch.rows.features[feature];
            let unseen = match model.schema().features[feature].kind {
                Kind::Nominal(_) => Occurrences::of(scored, column, |value| value == UNSEEN_LEVEL),
                Kind::Numeric => Occurrences::default(),
            };
            let only = Some(column[0]).filter(|&first| column.iter().all(|&v| same(v, first)));
            Values { feature, blanks: Occurrences::of(scored, column, f32::is_nan), unseen, only }
        };
        Self {
            rows: batch.rows.len as u64,
            outside: Occurrences::of(scored, &batch.outside, |outside| outside),
            features: used.iter().map(values).collect(),
        }
    }

    pub(super) fn merge(&mut self, later: Self) {
        if self.rows == 0 {
            *self = later;
            return;
        }
        self.rows += later.rows;
        self.outside.merge(later.outside);
        for (values, later) in self.features.iter_mut().zip(later.features) {
            values.blanks.merge(later.blanks);
            values.unseen.merge(later.unseen);
            values.only = values.only.filter(|&only| later.only.is_some_and(|v| same(v, only)));
        }
    }

    /// A sentence for each kind of surprise in each feature.
    pub(super) fn words(&self, model: &Model) -> Vec<String> {
        let filter = printable(model.recipe().filter.as_deref().unwrap_or_default());
        let mut sentences = Vec::from_iter(self.outside.words().map(|rows| {
            format!(
                "the --where of training, `{filter}`, fails on {rows}; give it here to skip them"
            )
        }));
        for values in &self.features {
            let name = printable(&model.schema().features[values.feature].name);
            let had_blanks = model.profile().had_blanks[values.feature];
            let claims = values.claims(self.rows, had_blanks);
            sentences.extend(claims.map(|claim| format!("`{name}` {claim}")));
        }
        sentences
    }
}

impl Values {
    fn claims(&self, rows: u64, had_blanks: bool) -> impl Iterator<Item = String> {
        const FALLBACK: &str = "such a row follows the branch that most training rows took";
        let only = self.only.filter(|_| rows >= ROWS_TO_VARY && self.unseen.count == 0);
        let all = words::counted(rows, "row");
        let constant = only.map(|only| {
            let claim = if only.is_nan() { "is blank" } else { "is constant" };
            format!("{claim} on all {all}, though the model uses it; check the column")
        });
        let new_blanks = !had_blanks && !only.is_some_and(f32::is_nan);
        let blanks = (self.blanks.words().filter(|_| new_blanks))
            .map(|rows| format!("was never blank in training but is on {rows}; {FALLBACK}"));
        let unseen = (self.unseen.words())
            .map(|rows| format!("has a level unseen in training on {rows}; {FALLBACK}"));
        [constant, blanks, unseen].into_iter().flatten()
    }
}

impl Occurrences {
    fn of<T: Copy>(scored: &Scored, column: &[T], counts: impl Fn(T) -> bool) -> Self {
        let count = column.iter().map(|&value| u32::from(counts(value))).sum::<u32>().into();
        let first = (count > 0).then(|| column.iter().position(|&value| counts(value))).flatten();
        Self { count, first_place: first.map(|row| scored.place(row)) }
    }

    fn merge(&mut self, later: Self) {
        self.count += later.count;
        self.first_place = self.first_place.take().or(later.first_place);
    }

    /// `3 rows (first: line 7)`.
    fn words(&self) -> Option<String> {
        let rows = words::counted(self.count, "row");
        self.first_place.as_ref().map(|place| format!("{rows} (first: {place})"))
    }
}

fn same(a: f32, b: f32) -> bool {
    a == b || (a.is_nan() && b.is_nan())
}
