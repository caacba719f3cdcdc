//! How `--by` puts numbers in bands and dates in periods.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::core::date;
use crate::core::text::{fold, quoted};
use crate::{Error, Result};

const BANDS: u64 = 5;
/// Edges have the fewest digits that leave this many to choose from.
const FEWEST_CANDIDATES: usize = 25;
/// The shortest period is chosen that makes no more groups than this.
const MOST_PERIODS: usize = 24;

/// What makes a group.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Grouping {
    /// Each value, unless there turn out to be many numbers or dates.
    Automatic,
    Each,
    /// Numbers up to each of these edges, which rise. With none, bands of about equal size.
    Bands(Vec<f64>),
    /// With no period, one that suits the dates.
    Periods(Option<Period>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Period {
    Month,
    Quarter,
    Year,
}

impl Grouping {
    /// Splits the value of `--by`, such as `age=25,40`, into the column and its grouping.
    pub(super) fn parse(by: Option<&str>) -> (Option<String>, Self) {
        let given = by.and_then(|by| by.rsplit_once('=')).and_then(|(column, how)| {
            let grouping = match &*fold(how) {
                "each" => Self::Each,
                "bands" => Self::Bands(Vec::new()),
                "month" => Self::Periods(Some(Period::Month)),
                "quarter" => Self::Periods(Some(Period::Quarter)),
                "year" => Self::Periods(Some(Period::Year)),
                _ => {
                    let edge = |it: &str| it.trim().parse().ok().filter(|it: &f64| it.is_finite());
                    let mut edges = how.split(',').map(edge).collect::<Option<Vec<_>>>()?;
                    edges.sort_by(f64::total_cmp);
                    Self::Bands(edges)
                }
            };
            Some((Some(column.trim().into()), grouping))
        });
        given.unwrap_or((by.map(String::from), Self::Automatic))
    }

    /// What suits a column with these texts and their numbers.
    pub(super) fn of<'a>(values: impl Iterator<Item = (&'a str, f64)>) -> Self {
        let some = Vec::from_iter(values.take(100));
        let mostly = |holds: fn(&(&str, f64)) -> bool| {
            10 * some.iter().filter(|it| holds(it)).count() >= 9 * some.len()
        };
        if mostly(|it| !date::readings(&fold(it.0)).is_empty()) {
            Self::Periods(None)
        } else if mostly(|it| !it.1.is_nan()) {
            Self::Bands(Vec::new())
        } else {
            Self::Each
        }
    }
}

/// The least number of so many significant digits that is not below `number`.
pub(super) fn round_up(number: f64, digits: i32) -> f64 {
    let exponent = libm::log10(number.abs().max(1e-290)).floor() - f64::from(digits - 1);
    let power = libm::exp10(exponent.abs());
    let (up, down) = if exponent < 0.0 { (1.0, power) } else { (power, 1.0) };
    let nearest = (number * down / up).round();
    let value = |steps: f64| steps * up / down;
    if value(nearest) >= number { value(nearest) } else { value(nearest + 1.0) }
}

/// Round edges that part numbers, each with its rows, into bands of about equal size.
pub(super) fn choose_edges(mut numbers: Vec<(f64, u64)>) -> Vec<f64> {
    numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
    let merged = |digits: i32| {
        let runs = numbers.chunk_by(|a, b| round_up(a.0, digits) == round_up(b.0, digits));
        let run =
            |run: &[(f64, u64)]| (round_up(run[0].0, digits), run.iter().map(|it| it.1).sum());
        Vec::<(f64, u64)>::from_iter(runs.map(run))
    };
    let rounded = (2..12).map(merged).find(|it| it.len() >= FEWEST_CANDIDATES);
    let candidates = rounded.as_ref().unwrap_or(&numbers);
    let total: u64 = numbers.iter().map(|it| it.1).sum();
    let (mut edges, mut below) = (Vec::new(), 0);
    for &(edge, rows) in &candidates[..candidates.len() - 1] {
        if (below + rows) * BANDS / total > below * BANDS / total {
            edges.push(edge);
        }
        below += rows;
    }
    edges
}

pub(super) fn upper_edge(edges: &[f64], number: f64) -> f64 {
    *edges.get(edges.partition_point(|&edge| edge < number)).unwrap_or(&f64::INFINITY)
}

pub(super) fn band_name(edges: &[f64], number: f64) -> String {
    let at = edges.partition_point(|&edge| edge < number);
    match (edges[..at].last(), edges.get(at)) {
        (Some(low), Some(high)) => format!("over {low} to {high}"),
        (Some(low), None) => format!("over {low}"),
        (None, Some(high)) => format!("up to {high}"),
        (None, None) => "any number".into(),
    }
}

/// A date without its time of day.
pub(super) fn without_time(text: &str) -> &str {
    let start = text.find(':').and_then(|colon| text[..colon].rfind([' ', 'T', 't']));
    start.map_or(text, |start| &text[..start])
}

/// The period of each text that is a date. The column's other dates settle one with two readings.
pub(super) fn period_names<'a>(
    texts: impl Iterator<Item = &'a str>,
    period: Option<Period>,
) -> Result<HashMap<String, String>> {
    let dates = texts.map(|text| (text, date::readings(&fold(text))));
    let dates = Vec::from_iter(dates.filter(|(_, readings)| !readings.is_empty()));
    // Of two readings, the first has the day first.
    let shown_reading = |(text, readings): &(&str, Vec<String>)| {
        let mut parts = text.split(['/', '-', '.', ' ']).map(str::parse::<u8>);
        let (first, second) = (parts.next()?.ok()?, parts.next()?.ok()?);
        (readings.len() == 1 && first != second).then_some(usize::from(first <= 12))
    };
    let shown = Vec::from_iter(BTreeSet::from_iter(dates.iter().filter_map(shown_reading)));
    let names = |period: Period| {
        let name = |(text, readings): &(&str, Vec<String>)| {
            let names = Vec::from_iter(readings.iter().map(|date| period.name(date)));
            match (&names[..], &shown[..]) {
                ([a, b], &[reading]) => Ok((text.to_string(), [a, b][reading].clone())),
                ([a, b], _) if a != b => Err(Error::data(format!(
                    "{} in the --by column can be read as two dates; write dates as 2024-01-31, \
                     or add =each to the column's name",
                    quoted(text)
                ))),
                _ => Ok((text.to_string(), names[0].clone())),
            }
        };
        dates.iter().map(name).collect::<Result<HashMap<_, _>>>()
    };
    if dates.is_empty() {
        return Err(Error::data(
            "--by asks for periods, but its column holds no dates such as 2024-01-31",
        ));
    }
    let are_few = |names: &HashMap<_, _>| BTreeSet::from_iter(names.values()).len() <= MOST_PERIODS;
    let suits = |period: &Period| names(*period).is_ok_and(|names| are_few(&names));
    names(
        period
            .or_else(|| [Period::Month, Period::Quarter].into_iter().find(suits))
            .unwrap_or(Period::Year),
    )
}

impl Period {
    /// The period of a date that starts as `2024-01`.
    fn name(self, date: &str) -> String {
        match self {
            Self::Month => date[..7].into(),
            Self::Quarter => {
                format!("{} Q{}", &date[..4], date[5..7].parse().unwrap_or(1_u8).div_ceil(3))
            }
            Self::Year => date[..4].into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_up_keeps_a_round_number_and_never_goes_down() {
        assert_eq!(
            [0.07, 0.071, -0.079, 0.0, 991.0].map(|it| round_up(it, 1)),
            [0.07, 0.08, -0.07, 0.0, 1000.0]
        );
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (number, digits) = ((rng.f64() - 0.5) * 10_f64.powi(rng.i32(-9..9)), rng.i32(1..9));
            let rounded = round_up(number, digits);
            assert!(rounded >= number && round_up(rounded, digits) == rounded);
            assert_eq!(round_up(round_up(number, digits + 1), digits), rounded);
        }
    }

    #[test]
    fn other_dates_settle_one_with_two_readings() {
        let month = |other| {
            period_names(["01/02/2024", other].into_iter(), Some(Period::Month))
                .map(|names| names["01/02/2024"].clone())
        };
        assert_eq!(month("25/03/2024").unwrap(), "2024-02");
        assert_eq!(month("03/25/2024").unwrap(), "2024-01");
        assert!(month("03/03/2024").is_err());
    }
}
