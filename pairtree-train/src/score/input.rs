//! Counts the rows of a scan, and warns of those unlike any that the model was trained on.

use super::cap::{Allocation, Capped};
use super::scored::Scored;
use crate::Model;
use crate::core::{Kind, UNSEEN_LEVEL, words};
use crate::data::{Batch, Summary};
use crate::model::rules::printable;

/// In fewer rows than this, a feature can well be constant by chance.
const ROWS_TO_VARY: u64 = 10;

/// What a scan of a whole table found, for one model.
pub(super) struct ScanSummary {
    /// How many rows were decided on.
    pub(super) rows: u64,
    /// How many of them the model was trained on.
    pub(super) training_rows: u64,
    pub(super) capped: Option<Capped>,
    /// A sentence for each way in which the rows are unlike the training rows.
    pub(super) warnings: Vec<String>,
    pub(super) summary: Summary,
}

/// Running counts over the batches of a scan.
#[derive(Debug, Default)]
pub(super) struct InputStats {
    rows: u64,
    /// The rows that training would have learned from, were this its file.
    trainable: u64,
    /// The weight of the rows that wanted the capped action, and of those that got it.
    taken: [f64; 2],
    /// Rows that fail the `--where` of training.
    outside: Occurrences,
    features: Vec<FeatureStats>,
}

#[derive(Debug)]
struct FeatureStats {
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

/// Whether training took a row, to learn from or to hold out, were this its file.
pub(super) fn is_usable(batch: &Batch, row: usize) -> bool {
    batch.labelled[row] && !batch.outside[row]
}

impl ScanSummary {
    /// What the user should know about the reading and the rows.
    pub(super) fn notices(&self) -> Vec<String> {
        [&self.summary.notices, self.summary.left_out.as_slice(), &self.warnings].concat()
    }
}

impl InputStats {
    /// `used` lists the features that the model reads.
    pub(super) fn of(scored: &Scored, used: &[usize], taken: [f64; 2]) -> Self {
        let Scored { batch, model, .. } = scored;
        let stats = |&feature: &usize| {
            let column = &batch.rows.features[feature];
            let unseen = match model.schema().features[feature].kind {
                Kind::Nominal(_) => Occurrences::of(scored, column, |value| value == UNSEEN_LEVEL),
                Kind::Numeric => Occurrences::default(),
            };
            let only = column.first().copied().filter(|&it| column.iter().all(|&v| same(v, it)));
            let blanks = Occurrences::of(scored, column, f32::is_nan);
            FeatureStats { feature, blanks, unseen, only }
        };
        let trainable = |&row: &usize| is_usable(batch, row) && !batch.held_out[row];
        Self {
            rows: batch.rows.len as u64,
            trainable: (0..batch.rows.len).filter(trainable).count() as u64,
            taken,
            outside: Occurrences::of(scored, &batch.outside, |outside| outside),
            features: used.iter().filter(|_| batch.rows.len > 0).map(stats).collect(),
        }
    }

    pub(super) fn merge(&mut self, later: Self) {
        if self.rows == 0 {
            return *self = later;
        }
        self.rows += later.rows;
        self.trainable += later.trainable;
        self.taken = [0, 1].map(|at| self.taken[at] + later.taken[at]);
        self.outside.merge(later.outside);
        for (stats, later) in self.features.iter_mut().zip(later.features) {
            stats.blanks.merge(later.blanks);
            stats.unseen.merge(later.unseen);
            stats.only = stats.only.filter(|&only| later.only.is_some_and(|v| same(v, only)));
        }
    }

    pub(super) fn finish(
        &self,
        model: &Model,
        cap: Option<&Allocation>,
        summary: Summary,
    ) -> ScanSummary {
        ScanSummary {
            rows: self.rows,
            training_rows: if summary.is_training_file { self.trainable } else { 0 },
            capped: cap.map(|cap| cap.report(model.schema(), self.taken)),
            warnings: self.warnings(model),
            summary,
        }
    }

    fn warnings(&self, model: &Model) -> Vec<String> {
        let filter = printable(model.recipe().filter.as_deref().unwrap_or_default());
        let mut sentences = Vec::from_iter(self.outside.words().map(|rows| {
            format!(
                "the --where of training, `{filter}`, fails on {rows}; give it here to skip them"
            )
        }));
        for stats in &self.features {
            let name = printable(&model.schema().features[stats.feature].name);
            let had_blanks = model.profile().had_blanks[stats.feature];
            let is_ordered =
                model.recipe().ordered.contains(&model.schema().features[stats.feature].name);
            let claims = stats.claims(self.rows, had_blanks, is_ordered);
            sentences.extend(claims.map(|claim| format!("`{name}` {claim}")));
        }
        sentences
    }
}

impl FeatureStats {
    fn claims(
        &self,
        rows: u64,
        had_blanks: bool,
        is_ordered: bool,
    ) -> impl Iterator<Item = String> {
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
        let fate = if is_ordered { "it is taken as the highest level" } else { FALLBACK };
        let unseen = (self.unseen.words())
            .map(|rows| format!("has a level unseen in training on {rows}; {fate}"));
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
