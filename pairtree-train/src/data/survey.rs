//! Settles how each used column is read, before any row is: its type, unit and decimal mark.
//!
//! A model's stored rule comes first. The rest is taken from the table's first rows, or from all
//! of them where those show too little.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::field::Reading;
use super::{Columns, Field, Formula, ModelInputs, Usage};
use crate::Result;
use crate::core::date::is_date;
use crate::core::number::{Decimal, Notation, Numeral, is_padded};
use crate::core::text::{fold, is_digits, is_number_blank, na_is_blank, trim, truth_number};
use crate::core::{ColumnRule, Kind, Progress, ReadRules, select};
use crate::table::{Block, Cell, Reader};

/// So many words, or numbers with only one reading, are enough of a column's first rows.
const ENOUGH_CELLS: usize = 9;
const MOST_WORDS: usize = 256;

/// What some of a column's cells show.
#[derive(Default)]
struct Evidence {
    numbers: usize,
    /// The numbers that can only have a decimal point, and those that can only have a comma.
    marks: [usize; 2],
    /// How many of those could be dates or codes, as `01.2024` could.
    doubtful: usize,
    ambiguous: usize,
    /// The first unit, and how many more of the numbers other than 0 have a unit than lack one.
    unit: Option<&'static str>,
    unit_lead: isize,
    word_cells: usize,
    words: BTreeSet<String>,
}

/// A column to settle.
struct Subject<'a> {
    field: Arc<Field>,
    usage: Usage,
    rule: Option<&'a ColumnRule>,
    kind: Option<&'a Kind>,
    evidence: Evidence,
    is_settled: bool,
}

impl Columns {
    /// Settles every used column, and returns the rules of those that are not plain text. Rows that
    /// fail the `filter` have a say only in its own columns.
    pub fn settle(
        &self,
        reader: &mut Reader<'_>,
        given: Option<Decimal>,
        model: Option<&dyn ModelInputs>,
        filter: Option<&Formula>,
        progress: &dyn Progress,
    ) -> Result<ReadRules> {
        let no_rules = ReadRules::default();
        let stored = model.map_or(&no_rules, |model| &model.recipe().read);
        let features = model.map_or(&[][..], |model| &model.schema().features);
        let rules = self.by_index(stored.columns.iter().map(|(name, rule)| (name, rule)));
        let kinds = self.by_index(features.iter().map(|feature| (&feature.name, &feature.kind)));
        let mut subjects = Vec::new();
        for (index, (field, usage)) in self.used.borrow().clone() {
            let (rule, kind) = (rules.get(&index).copied(), kinds.get(&index).copied());
            match usage {
                Usage::Text => field.settle(Reading::default()),
                _ => subjects.push(Subject {
                    field,
                    usage,
                    rule,
                    kind,
                    evidence: Evidence::default(),
                    is_settled: false,
                }),
            }
        }
        let delimiter = reader.delimiter;
        let notation = |it: &Subject, shared: Option<Decimal>| {
            let trained = it
                .rule
                .and_then(|rule| rule.decimal_mark)
                .or(stored.decimal_mark)
                .map(Decimal::of_mark);
            let is_like_training = delimiter.is_none() || delimiter == stored.delimiter;
            let is_commas = delimiter.or(stored.delimiter).is_none_or(|byte| byte == b',');
            match given.or(it.evidence.mark()).or(shared).or(trained.filter(|_| is_like_training)) {
                Some(mark) => Notation::Known(mark),
                None if is_commas && trained != Some(Decimal::Comma) => Notation::LikelyPoint,
                None => Notation::Unknown,
            }
        };
        let (mut columns, mut shared) = (Vec::new(), None);
        for picks in [None].into_iter().chain(filter.map(Some)) {
            let tested = filter.iter().flat_map(|filter| &filter.fields).map(|field| field.index);
            let is_due = |it: &Subject| {
                !it.is_settled
                    && (picks.is_some()
                        || filter.is_none()
                        || tested.clone().any(|at| at == it.field.index))
            };
            let indices = |fields: &[Arc<Field>]| {
                Vec::from_iter(BTreeSet::from_iter(
                    fields.iter().map(|it| it.index).chain(tested.clone()),
                ))
            };
            let rows = |block: &Block| match picks {
                Some(filter) => {
                    select(&block.rows(), &filter.truths_or_false(block, &block.rows()))
                }
                None => block.rows(),
            };
            let fields = Vec::from_iter(subjects.iter().map(|it| it.field.clone()));
            if let Some(head) = reader.head(&indices(&fields))? {
                let rows = rows(head);
                for it in subjects.iter_mut().filter(|it| !it.is_settled) {
                    let enough = if it.usage == Usage::Either { usize::MAX } else { ENOUGH_CELLS };
                    let seeks_unit = it.usage == Usage::Numbers && it.rule.is_none();
                    it.evidence = Evidence::of(&it.field, head, &rows, enough, seeks_unit);
                }
            }
            shared = shared_mark(&subjects, delimiter);
            let is_open = |it: &&mut Subject| is_due(it) && it.is_open(notation(it, shared));
            let mut open = Vec::from_iter(subjects.iter_mut().filter(is_open));
            if !open.is_empty() && !reader.source.is_pipe() {
                let fields = Vec::from_iter(open.iter().map(|it| it.field.clone()));
                open.iter_mut().for_each(|it| it.evidence = Evidence::default());
                let survey = |block: &Block| {
                    let rows = rows(block);
                    Ok(Vec::from_iter(
                        fields.iter().map(|it| Evidence::of(it, block, &rows, usize::MAX, true)),
                    ))
                };
                reader.run(&indices(&fields), progress, survey, |all| {
                    open.iter_mut().zip(all).for_each(|(it, more)| it.evidence.add(more));
                    Ok(())
                })?;
                shared = shared_mark(&subjects, delimiter);
            }
            for it in subjects.iter_mut().filter(|it| is_due(it)) {
                let (rule, notation, is_stored) =
                    (it.rule(), notation(it, shared), it.rule.is_some());
                it.field.settle(Reading {
                    rule: rule.clone(),
                    notation,
                    is_stored,
                    codes: Vec::new(),
                });
                columns.push((it.field.name.clone(), rule));
                it.is_settled = true;
            }
        }
        Ok(ReadRules { delimiter, decimal_mark: given.or(shared).map(Decimal::mark), columns })
    }

    fn by_index<'a, T>(&self, named: impl Iterator<Item = (&'a String, T)>) -> HashMap<usize, T> {
        named.filter_map(|(name, item)| Some((*self.header.matches(name).first()?, item))).collect()
    }
}

/// The mark that the numeric columns agree on. Between commas, a quoted `2,5` settles only its own.
fn shared_mark(subjects: &[Subject], delimiter: Option<u8>) -> Option<Decimal> {
    let evidence = subjects.iter().map(|it| &it.evidence);
    let mut marks = evidence
        .filter(|it| 2 * it.doubtful < it.marks[0] + it.marks[1])
        .filter_map(Evidence::mark);
    let first = marks.next()?;
    (marks.all(|mark| mark == first) && delimiter != Some(first.mark() as u8)).then_some(first)
}

impl Subject<'_> {
    /// Whether the first rows leave open something that the rest of the column may settle.
    fn is_open(&self, notation: Notation) -> bool {
        let Evidence { numbers, word_cells, ambiguous, .. } = self.evidence;
        match self.usage {
            Usage::Text | Usage::Guess => false,
            Usage::Retyped => true,
            _ if ambiguous > 0 && !matches!(notation, Notation::Known(_)) => true,
            _ if self.rule.is_some() || matches!(self.kind, Some(Kind::Nominal(_))) => false,
            Usage::Either => numbers == 0 || word_cells > 0,
            Usage::Numbers => numbers == 0,
        }
    }

    fn rule(&self) -> ColumnRule {
        let evidence = &self.evidence;
        let decimal_mark = evidence.mark().map(Decimal::mark);
        let (numeric, na_is_blank) = match (self.rule, self.kind) {
            (Some(stored), _) => return ColumnRule { decimal_mark, ..stored.clone() },
            (_, Some(Kind::Numeric)) => (true, true),
            (_, Some(Kind::Nominal(levels))) => {
                (false, levels.iter().all(|level| fold(level) != "na"))
            }
            _ => (
                evidence.word_cells <= evidence.numbers,
                na_is_blank(evidence.words.iter().map(String::as_str)),
            ),
        };
        // Percentages and bare numbers do not mix, and the error should name the rarer.
        let unit = evidence.unit.filter(|&unit| unit != "%" || evidence.unit_lead >= 0);
        ColumnRule { numeric, na_is_blank, unit: unit.map(String::from), decimal_mark }
    }
}

impl Evidence {
    /// After `enough` telling cells it stops, or goes on only to find a unit.
    fn of(field: &Field, block: &Block<'_>, rows: &[u32], enough: usize, seeks_unit: bool) -> Self {
        let mut all = Self::default();
        if block.column(field.index).is_some_and(|(column, _)| column.is_numeric()) {
            return Self { numbers: block.len, ..all };
        }
        for &row in rows {
            let has_enough = all.marks[0] + all.marks[1] + all.word_cells >= enough;
            match block.cell(field.index, row) {
                _ if has_enough && (!seeks_unit || all.unit.is_some()) => break,
                Cell::Text(text)
                    if has_enough && text.bytes().all(|byte| matches!(byte, b','..=b'9')) => {}
                Cell::Text(text) => all.note(field, trim(text)),
                Cell::Date(_) | Cell::Time(_) => all.word_cells += 1,
                _ => all.numbers += 1,
            }
        }
        all
    }

    fn note(&mut self, field: &Field, text: &str) {
        if is_digits(text) && !field.is_blank(text) {
            self.unit_lead -= isize::from(text != "0");
            return self.numbers += 1;
        }
        let folded = fold(text);
        match Numeral::of(text) {
            _ if field.is_blank(&folded) || is_number_blank(&folded) => {}
            Some(numeral) => {
                (self.numbers, self.unit) = (self.numbers + 1, self.unit.or(numeral.unit));
                self.unit_lead += numeral.unit.map_or(-isize::from(numeral.either() != 0.0), |_| 1);
                self.ambiguous += usize::from(numeral.is_ambiguous());
                if let Some(mark) = numeral.shows() {
                    self.marks[mark as usize] += 1;
                    self.doubtful += usize::from(is_padded(text.as_bytes()) || is_date(&folded));
                }
            }
            None if truth_number(&folded).is_some() => self.numbers += 1,
            None => {
                self.word_cells += 1;
                self.words.extend((self.words.len() < MOST_WORDS).then(|| text.into()));
            }
        }
    }

    fn add(&mut self, later: Self) {
        self.numbers += later.numbers;
        self.marks = [0, 1].map(|at| self.marks[at] + later.marks[at]);
        self.doubtful += later.doubtful;
        self.ambiguous += later.ambiguous;
        self.unit = self.unit.or(later.unit);
        self.unit_lead += later.unit_lead;
        self.word_cells += later.word_cells;
        self.words.extend(later.words.into_iter().take(MOST_WORDS - self.words.len()));
    }

    /// The mark that most of the numbers with one reading have, in a column of numbers.
    fn mark(&self) -> Option<Decimal> {
        let [points, commas] = self.marks;
        // A stray cell or two must not rescale by a thousand all those that could go either way.
        let is_stray = points + commas <= 2 && self.ambiguous > 10 * (points + commas);
        let mark = if points >= commas { Decimal::Point } else { Decimal::Comma };
        (points + commas > 0 && !is_stray && self.word_cells < self.numbers).then_some(mark)
    }
}
