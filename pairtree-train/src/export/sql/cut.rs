//! The action with the least expected cost, by the integers that a device uses.

use pairtree_infer::format::{CutScale, LN_TABLE, Operator};

use super::Query;
use super::dialect::number;
use super::machine::{Number, apply};
use super::numbers::OVERFLOW;

/// The index of the cheapest action at a score; null where the stakes cannot decide.
pub(super) fn cheapest(
    query: &mut Query,
    score: &str,
    unit: f32,
    stakes: &[[Number; 2]],
) -> String {
    let (mut best, mut held) = ("0".to_owned(), None::<[Number; 2]>);
    for (action, own) in (1..).zip(stakes) {
        let [a, b] = [0, 1].map(|at| match &held {
            Some(held) => apply(query, Operator::Subtract, &own[at], &held[at]),
            None => own[at].clone(),
        });
        let wins = prefers(query, score, unit, &a, &b);
        best = query.bind("cheapest", format!("CASE WHEN {wins} THEN {action} ELSE {best} END"));
        held = Some([0, 1].map(|at| {
            let before = held.as_ref().map_or(Number::Constant(0.0), |held| held[at].clone());
            let sql = format!("CASE WHEN {wins} THEN {} ELSE {before} END", own[at]);
            let sql = query.dialect.as_double(&sql);
            Number::Named(query.bind("stake", sql))
        }));
    }
    let is_finite = |stake| format!("ABS({stake}) < {}", number(OVERFLOW));
    let mut sound = Vec::from_iter(stakes.iter().flatten().map(is_finite));
    if let [[a, b]] = stakes {
        sound.push(format!("({a} >= 0 OR {b} >= 0)"));
    }
    format!("CASE WHEN {} THEN {best} END", sound.join(" AND "))
}

/// Whether `p * b > (1 - p) * a`, where `p` is the score's probability.
fn prefers(query: &mut Query, score: &str, unit: f32, a: &Number, b: &Number) -> String {
    let CutScale { multiplier, shift } = CutScale::new(unit);
    let scale = number(f64::from(multiplier) / libm::exp2(shift.into()));
    let cut = format!("({} - {}) * {scale}", ln(query, a), ln(query, b));
    format!(
        "({a} > 0 AND {b} > 0 AND {score} > {cut} OR {a} < 0 AND {b} < 0 AND {score} < {cut}\n      \
         OR SIGN({a}) * SIGN({b}) < 1 AND {b} > {a})"
    )
}

/// The device's logarithm of a number's size. Its integers are all exact in a double.
fn ln(query: &mut Query, value: &Number) -> String {
    if let Number::Constant(value) = value {
        return number(pairtree_infer::format::ln(*value).into());
    }
    // SQLAlchemy gives SQLite a `FLOOR` that fails on a null.
    let size = format!("COALESCE(ABS(NULLIF({value}, 0)), 1)");
    let dialect = query.dialect;
    let log2 = format!("FLOOR({} / {} + 1e-9)", dialect.ln(&size), number(std::f64::consts::LN_2));
    let exponent = query.bind("exponent", dialect.as_double(&log2));
    let digits = format!("({size} * POWER({}, 23 - {exponent}))", dialect.as_double("2"));
    let [x, base] = [|entry| entry & 0xFF, |entry| entry >> 8 << 7].map(|part: fn(u32) -> u32| {
        let entry =
            |(at, &entry): (u32, _)| format!(" WHEN {at} THEN {}", number(part(entry).into()));
        format!(
            "CASE FLOOR({digits} / 262144){} END",
            String::from_iter((32..).zip(&LN_TABLE).map(entry))
        )
    });
    let x = query.bind("x", format!("{digits} * {x} - 2147483648e0"));
    let base = query.bind("base", base);
    let short = dialect.as_double(&format!("FLOOR({x} / 2048)"));
    let square = format!("{short} * {short}");
    let series = format!(
        "{x} - FLOOR({square} / 1024) + FLOOR(FLOOR({square} / 65536) * {short} / 2097152) * 85"
    );
    let sql = format!("{exponent} * 5814540 + FLOOR(({base} + {series} + 128) / 256)");
    query.bind("ln", sql)
}
