//! One pass over a training table, which keeps only what the plan asks for.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::holdout::{group_keys, positions};
use super::levels::Dictionary;
use super::plan::Plan;
use super::roles::{Candidate, Mode};
use super::select;
use crate::core::text::{fold, listed, na_is_blank};
use crate::core::words::count;
use crate::core::{Progress, limits};
use crate::data::costs::{Amounts, Outside};
use crate::table::{Block, Coded, Reader};
use crate::{Error, Result};

/// The rows that passed the filter and have a label and a weight.
#[derive(Default)]
pub(super) struct Gathered {
    pub tally: Tally,
    line_noun: &'static str,
    growth: Growth,
    lines: Vec<u64>,
    pub labels: Dictionary,
    pub numbers: Numbers,
    /// One for each candidate.
    pub columns: Vec<Cells>,
    pub outside: Outside,
    /// The first fault in a row. It waits, since one in the labels would explain it better.
    pub fault: Option<Error>,
    pub hash: Option<String>,
}

/// How many rows there were, and how many were left out for each reason.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Tally {
    pub rows: u64,
    /// Lines of bare delimiters, which `rows` does not count.
    pub skipped: u64,
    pub filtered: u64,
    pub unlabelled: u64,
    pub weightless: u64,
}

/// What the plan's formulas come to, a value a row. What the plan lacks is empty.
#[derive(Default)]
pub(super) struct Numbers {
    pub amounts: Amounts,
    pub weights: Vec<f64>,
    pub prices: Vec<Vec<f64>>,
    pub lines_of_credit: Vec<f64>,
    pub positions: Vec<u64>,
    pub groups: Vec<u64>,
    pub held_out: Vec<bool>,
}

/// A candidate's cells.
#[derive(Default)]
pub(super) enum Cells {
    #[default]
    Empty,
    Numbers(Vec<f32>),
    Texts(Dictionary),
    /// Some blocks held only numbers, whose text is gone, and others did not.
    Mixed,
}

/// How many blocks to expect, so that a column is allocated once and not copied as it grows.
#[derive(Default, Clone, Copy)]
struct Growth(usize);

impl Growth {
    fn extend<T>(self, all: &mut Vec<T>, more: Vec<T>) {
        if all.is_empty() {
            // Only a guess: if it is too much for the machine, the column grows as it needs to.
            let _ = all.try_reserve_exact(
                more.len().saturating_mul(self.0 + self.0 / 16).min(limits::ROWS),
            );
        }
        all.extend(more);
    }
}

/// What one block gives.
#[derive(Default)]
struct Piece {
    tally: Tally,
    lines: Vec<u64>,
    labels: Coded,
    numbers: Numbers,
    columns: Vec<Run>,
    outside: Outside,
    fault: Option<Error>,
}

enum Run {
    Numbers(Vec<f32>),
    Texts(Coded),
    Skipped,
}

struct Pass<'a> {
    plan: &'a Plan,
    candidates: &'a [Candidate],
    /// For each candidate, whether more of its cells would change nothing.
    settled: Vec<AtomicBool>,
}

/// Reads the table. While a preset awaits its estimates, the features are left for a later pass.
pub(super) fn gather(reader: Reader<'_>, plan: &Plan, progress: &dyn Progress) -> Result<Gathered> {
    let candidates = if plan.line.is_some() { &[] } else { &plan.candidates[..] };
    let pass =
        Pass { plan, candidates, settled: candidates.iter().map(|_| false.into()).collect() };
    let columns = candidates.iter().map(|_| Cells::Empty).collect();
    let mut all = Gathered {
        line_noun: reader.line_noun(),
        growth: Growth(reader.expected_blocks()),
        columns,
        ..Gathered::default()
    };
    all.hash = reader.run(
        progress,
        |block| pass.piece(block),
        |piece| all.append(piece, &pass.settled),
    )?;
    Ok(all)
}

impl Pass<'_> {
    fn piece(&self, block: &Block<'_>) -> Result<Piece> {
        let mut piece = Piece::default();
        let rows = self.kept_rows(block, &mut piece)?;
        piece.lines = rows.iter().map(|&row| block.line(row)).collect();
        piece.fault = self.read(block, &rows, &mut piece).err();
        Ok(piece)
    }

    fn kept_rows(&self, block: &Block<'_>, piece: &mut Piece) -> Result<Vec<u32>> {
        let (plan, mut rows) = (self.plan, block.rows());
        piece.tally = Tally::of(block);
        if let Some(filter) = &plan.filter {
            let passes = filter.truths(block, &rows)?;
            piece.tally.filtered = retain(&mut rows, &passes);
        }
        if let Some(label) = &plan.label {
            piece.labels = label.texts(block, &rows);
            let na = plan.pricing.is_some()
                || na_is_blank(piece.labels.texts.iter().map(String::as_str));
            let labelled =
                piece.labels.map(|text| !(label.is_blank(&fold(text)) || na && fold(text) == "na"));
            piece.tally.unlabelled = retain(&mut rows, &labelled);
            retain(&mut piece.labels.codes, &labelled);
        }
        if let Some(weight) = &plan.weight {
            piece.numbers.weights = weight.sizes(block, &rows)?;
            let counts: Vec<bool> =
                piece.numbers.weights.iter().map(|&weight| weight > 0.0).collect();
            piece.tally.weightless = retain(&mut rows, &counts);
            retain(&mut piece.labels.codes, &counts);
            retain(&mut piece.numbers.weights, &counts);
        }
        Ok(rows)
    }

    fn read(&self, block: &Block<'_>, rows: &[u32], piece: &mut Piece) -> Result<()> {
        let (plan, numbers) = (self.plan, &mut piece.numbers);
        block.check_rows(rows, plan.width)?;
        if let Some(pricing) = &plan.pricing {
            piece.outside = pricing.outside(block, rows)?;
            if !piece.outside.is_empty() {
                return Ok(());
            }
            numbers.amounts = pricing.amounts(block, rows)?;
        }
        if let Some(prices) = &plan.prices {
            numbers.prices = prices.amounts(block, rows)?;
        }
        if let Some(line) = &plan.line {
            numbers.lines_of_credit = line.amounts(block, rows)?;
        }
        if let Some(group) = &plan.group {
            numbers.groups = group_keys(group, block, rows);
        }
        if let Some(filter) = &plan.holdout_filter {
            numbers.held_out = filter.truths(block, rows)?;
        } else if plan.recipe.holdout.is_some() {
            numbers.positions = positions(block, rows);
        }
        for (candidate, settled) in self.candidates.iter().zip(&self.settled) {
            let skip = rows.is_empty() || settled.load(Relaxed);
            piece.columns.push(if skip { Run::Skipped } else { run(candidate, block, rows)? });
        }
        Ok(())
    }
}

fn run(candidate: &Candidate, block: &Block<'_>, rows: &[u32]) -> Result<Run> {
    let Candidate { field, mode, pinned, .. } = candidate;
    if *mode != Mode::Text {
        match field.features(block, rows, *mode == Mode::Guess) {
            Ok(numbers) => return Ok(Run::Numbers(numbers)),
            Err(_) if *mode == Mode::Guess => {}
            Err(row) if pinned.is_some() => return Err(field.not_a_number(block, row, "")),
            Err(row) => {
                return Err(field.not_a_number(
                    block,
                    row,
                    ", or name the column in --nominal or --ignore",
                ));
            }
        }
    }
    Ok(Run::Texts(field.texts(block, rows)))
}

/// Keeps the values for which `keep` is true, and counts the others.
fn retain<T: Copy>(values: &mut Vec<T>, keep: &[bool]) -> u64 {
    let before = values.len();
    if keep.contains(&false) {
        *values = select(values, keep);
    }
    (before - values.len()) as u64
}

impl Gathered {
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Where some rows lie, such as `lines 4, 9`.
    pub fn places(&self, rows: &[usize]) -> String {
        let plural = if rows.len() == 1 { "" } else { "s" };
        format!(
            "{}{plural} {}",
            self.line_noun,
            listed(rows.iter().map(|&row| self.lines[row].to_string()))
        )
    }

    fn append(&mut self, piece: Piece, settled: &[AtomicBool]) -> Result<()> {
        self.tally += piece.tally;
        self.growth.extend(&mut self.lines, piece.lines);
        if self.len() > limits::ROWS {
            let limit = count(limits::ROWS as u64);
            return Err(Error::data(format!(
                "the table is past the limit of {limit} rows; pick fewer with --where"
            )));
        }
        self.labels.append(&piece.labels);
        if self.labels.is_full() {
            let limit = count(limits::LEVELS as u64);
            return Err(Error::data(format!("the label has over {limit} values; check --label")));
        }
        self.outside.add(piece.outside);
        self.fault = self.fault.take().or(piece.fault);
        if self.fault.is_some() || !self.outside.is_empty() {
            settled.iter().for_each(|settled| settled.store(true, Relaxed));
            return Ok(());
        }
        self.numbers.append(piece.numbers, self.growth);
        for ((cells, run), settled) in self.columns.iter_mut().zip(piece.columns).zip(settled) {
            cells.append(run, self.growth);
            settled.store(cells.is_settled(), Relaxed);
        }
        Ok(())
    }
}

impl Tally {
    pub fn of(block: &Block<'_>) -> Self {
        Self { rows: block.len as u64, skipped: block.skipped, ..Self::default() }
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.rows += more.rows;
        self.skipped += more.skipped;
        self.filtered += more.filtered;
        self.unlabelled += more.unlabelled;
        self.weightless += more.weightless;
    }
}

impl Numbers {
    fn append(&mut self, more: Self, growth: Growth) {
        for (columns, more) in
            [(&mut self.amounts.0, more.amounts.0), (&mut self.prices, more.prices)]
        {
            columns.resize(more.len(), Vec::new());
            columns.iter_mut().zip(more).for_each(|(column, more)| growth.extend(column, more));
        }
        self.weights.extend(more.weights);
        self.lines_of_credit.extend(more.lines_of_credit);
        self.positions.extend(more.positions);
        self.groups.extend(more.groups);
        self.held_out.extend(more.held_out);
    }
}

impl Cells {
    fn is_settled(&self) -> bool {
        matches!(self, Self::Mixed) || matches!(self, Self::Texts(texts) if texts.is_full())
    }

    fn append(&mut self, run: Run, growth: Growth) {
        match (&*self, &run) {
            (Self::Empty, Run::Numbers(_)) => *self = Self::Numbers(Vec::new()),
            (Self::Empty, Run::Texts(_)) => *self = Self::Texts(Dictionary::default()),
            _ => {}
        }
        match (&mut *self, run) {
            (_, Run::Skipped) => {}
            (cells, _) if cells.is_settled() => {}
            (Self::Numbers(numbers), Run::Numbers(more)) => growth.extend(numbers, more),
            (Self::Texts(texts), Run::Texts(more)) => texts.append(&more),
            _ => *self = Self::Mixed,
        }
    }
}
