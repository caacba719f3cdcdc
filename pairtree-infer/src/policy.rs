//! All that stands between a raw row and its action, beside the trees.

use crate::error::Stop;
use crate::features::Row;
use crate::format::{BlankCode, Extra, Formula, Output, Vote, has_bit, items};
use crate::formula;
use crate::linear::Linear;
use crate::math::{Scale, finite_or_blank, is_true, rank};
use crate::optional::Optional;
use crate::{BLANK, Error, Part};

/// Whether the list of optional parts is read at all.
pub(crate) const READS_EXTRAS: bool = Part::Policy.is_built() || Part::Ensembles.is_built();

const POLICY: usize = Part::Policy.is_built() as usize;
const FORMULAS: usize = Part::Formulas.is_built() as usize;
const ENSEMBLES: usize = Part::Ensembles.is_built() as usize;

/// A force rule that holds on a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Forced {
    /// The rule's place among the model's rules.
    pub rule: usize,
    /// The action that it forces.
    pub action: u16,
}

/// A blob's optional parts. Each is empty if the blob lacks it.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)] // In order of use, since a Cortex-M0 reaches only the first 128 bytes in one step.
pub(crate) struct Policy<'a> {
    /// The length of a row, if the model is a lone tree that needs nothing but linear stakes.
    pub linear_tree_values: Optional<Option<usize>, FORMULAS>,
    /// The [`filter_bit`] of each blank code, so that most values need no search.
    blank_filter: Optional<u32, POLICY>,
    offset: Optional<i32, POLICY>,
    /// Set for a per-row model, unless its version defines the cut in floats.
    scale: Optional<Option<Scale>, POLICY>,
    inputs: Optional<usize, FORMULAS>,
    pub derived: Optional<&'a [u8], FORMULAS>,
    pub rules: Optional<&'a [u8], FORMULAS>,
    pub costs: Optional<&'a [u8], FORMULAS>,
    votes: Optional<&'a [u8], ENSEMBLES>,
    blank_codes: Optional<&'a [u8], POLICY>,
    level_names: Optional<&'a [u8], POLICY>,
    /// The stakes, if there are two actions and they are linear.
    linear: Optional<Option<[Linear; 2]>, FORMULAS>,
}

#[inline(always)]
fn filter_bit(value: f32) -> u32 {
    // Without the sign, so that both zeros agree.
    1 << (value.to_bits().wrapping_mul(0x3C6E_F372) >> 27)
}

impl<'a> Policy<'a> {
    #[inline(always)]
    pub fn set_output(&mut self, version: u8, output: Output) -> Result<(), Error> {
        if let (2.., Output::LogOdds(unit)) = (version, output) {
            Part::Policy.require()?;
            self.scale.set(Some(Scale::new(unit)));
        }
        Ok(())
    }

    /// Takes a part, and gives its place in the order of parts.
    #[inline(always)]
    pub fn add(&mut self, extra: Extra<'a>) -> Result<u8, Error> {
        let (place, part, ()) = match extra {
            Extra::Runs(_) => (0, Part::Ensembles, ()),
            Extra::Votes(votes) => (1, Part::Ensembles, self.votes.set(votes)),
            Extra::Offset(offset) => (2, Part::Policy, self.offset.set(offset)),
            Extra::BlankCodes(codes) => (3, Part::Policy, self.set_blank_codes(codes)),
            Extra::Inputs(inputs) => (4, Part::Formulas, self.inputs.set(inputs.into())),
            Extra::Derived(formulas) => (5, Part::Formulas, self.derived.set(formulas)),
            Extra::Rules(formulas) => (6, Part::Formulas, self.rules.set(formulas)),
            Extra::Costs(formulas) => (7, Part::Formulas, self.set_costs(formulas)),
            Extra::LevelNames(names) => (8, Part::Policy, self.level_names.set(names)),
        };
        part.require().map(|()| place)
    }

    #[inline(always)]
    fn set_blank_codes(&mut self, codes: &'a [u8]) {
        self.blank_codes.set(codes);
        let filter = self.blank_codes().flatten().fold(0, |bits, it| bits | filter_bit(it.code));
        self.blank_filter.set(filter);
    }

    #[inline(always)]
    fn set_costs(&mut self, stored: &'a [u8]) {
        self.costs.set(stored);
        let mut all = formulas(self.costs.get());
        if let (Some(only), None) = (all.next(), all.next()) {
            self.linear.set(Linear::pair(only.steps));
        }
    }

    #[inline(always)]
    pub fn scale(&self) -> Option<Scale> {
        self.scale.get()
    }

    #[inline(always)]
    pub fn offset(&self) -> i32 {
        self.offset.get()
    }

    #[inline(always)]
    pub fn inputs(&self) -> usize {
        self.inputs.get()
    }

    #[inline(always)]
    pub fn level_names(&self) -> &'a [u8] {
        self.level_names.get()
    }

    #[inline(always)]
    pub fn blank_codes(&self) -> impl Iterator<Item = Option<BlankCode<'a>>> + use<'a> {
        items(self.blank_codes.get())
    }

    #[inline(always)]
    pub fn linear(&self) -> Option<&[Linear; 2]> {
        self.linear.as_ref()?.as_ref()
    }

    #[inline(always)]
    pub fn votes(&self) -> impl Iterator<Item = Option<Vote>> + use<'a> {
        items(self.votes.get())
    }

    #[inline(always)]
    pub fn has_rules(&self) -> bool {
        !self.rules.get().is_empty()
    }

    #[inline(always)]
    pub fn has_costs(&self) -> bool {
        !self.costs.get().is_empty()
    }

    #[inline(always)]
    pub fn has_votes(&self) -> bool {
        !self.votes.get().is_empty()
    }

    /// Whether the trees see other values than the row's own.
    #[inline(always)]
    pub fn changes_values(&self) -> bool {
        self.blank_filter.get() as usize | self.derived.get().len() != 0
    }

    /// The first force rule that holds.
    #[inline(always)]
    pub fn forced(&self, row: &mut impl Row) -> Result<Option<Forced>, Stop> {
        if self.has_rules() { self.first_rule(row) } else { Ok(None) }
    }

    #[inline(never)]
    fn first_rule(&self, row: &mut impl Row) -> Result<Option<Forced>, Stop> {
        for (rule, Formula { target, steps }) in formulas(self.rules.get()).enumerate() {
            if is_true(formula::run_stored(steps, &mut self.screened(row))?[1]) {
                return Ok(Some(Forced { rule, action: target }));
            }
        }
        Ok(None)
    }

    /// A row as formulas see it.
    #[inline(always)]
    pub fn screened<'r, R>(&'r self, row: &'r mut R) -> Screened<'r, R> {
        Screened { policy: self, row }
    }

    #[inline(never)]
    fn is_blank_code(&self, place: usize, value: f32) -> bool {
        let mut codes = self.blank_codes().flatten();
        codes.any(|it| rank(it.code) == rank(value) && has_bit(it.places, place))
    }
}

/// The formulas of a part that loading has checked.
#[inline(always)]
pub(crate) fn formulas(stored: &[u8]) -> impl Iterator<Item = Formula<'_>> {
    items(stored).map_while(|formula| formula)
}

/// A row whose blank codes are blanks.
pub(crate) struct Screened<'a, R> {
    policy: &'a Policy<'a>,
    row: &'a mut R,
}

impl<R: Row> Row for Screened<'_, R> {
    #[inline(always)]
    fn read(&mut self, place: usize) -> Result<f32, Stop> {
        let (value, filter) = (self.row.read(place)?, self.policy.blank_filter.get());
        let may_be_code = filter != 0 && filter & filter_bit(value) != 0;
        Ok(if may_be_code && self.policy.is_blank_code(place, value) { BLANK } else { value })
    }

    fn is_free(&self) -> bool {
        self.row.is_free()
    }
}

/// A row as the trees see it: with its blank codes blank, and its derived features worked out.
pub(crate) struct Prepared<'a, R>(pub Screened<'a, R>);

impl<R: Row> Prepared<'_, R> {
    #[inline(never)]
    fn changed(&mut self, feature: usize) -> Result<f32, Stop> {
        let mut derived = formulas(self.0.policy.derived.get());
        match derived.find(|formula| usize::from(formula.target) == feature) {
            Some(found) => Ok(finite_or_blank(formula::run_stored(found.steps, &mut self.0)?[1])),
            None => self.0.read(feature),
        }
    }
}

impl<R: Row> Row for Prepared<'_, R> {
    #[inline(always)]
    fn read(&mut self, feature: usize) -> Result<f32, Stop> {
        if self.0.policy.changes_values() {
            self.changed(feature)
        } else {
            self.0.row.read(feature)
        }
    }

    fn is_free(&self) -> bool {
        self.0.is_free()
    }
}
