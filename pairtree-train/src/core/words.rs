//! Figures as people read them, the same in every output.

/// A count with its thousands grouped: `37,931`.
pub fn count(n: u64) -> String {
    group_thousands(&n.to_string())
}

/// A count and its noun: `1 row`, `2,000 rows`.
pub fn counted(n: u64, noun: &str) -> String {
    match (n, noun.strip_suffix("af")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}aves", count(n)),
        (_, None) => format!("{} {noun}s", count(n)),
    }
}

/// A number of rows by weight. A fraction shows only where the number is small.
pub fn amount(weight: f64) -> String {
    if weight < 10.0 && weight.fract() != 0.0 {
        money(weight)
    } else {
        count(weight.round() as u64)
    }
}

/// The same with its noun: `1,203 rows`, `0.50 rows`.
pub fn rows(weight: f64) -> String {
    format!("{} {}", amount(weight), if weight == 1.0 { "row" } else { "rows" })
}

/// An amount to the cent, or to three digits where cents would hide it.
pub fn money(amount: f64) -> String {
    let size = amount.abs();
    if !size.is_finite() || size >= 1e15 || (size > 0.0 && size < 0.01) {
        return format!("{amount:.2e}");
    }
    let digits = format!("{size:.2}");
    let (whole, cents) = digits.split_at(digits.len() - 3);
    let sign = if amount < 0.0 { "-" } else { "" };
    format!("{sign}{}{cents}", group_thousands(whole))
}

/// A fraction as a percentage: `47.2%`.
pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

fn group_thousands(digits: &str) -> String {
    let mut grouped = String::new();
    for (i, digit) in digits.chars().enumerate() {
        if i > 0 && (digits.len() - i).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_well() {
        assert_eq!(counted(1, "leaf"), "1 leaf");
        assert_eq!(counted(1200, "leaf"), "1,200 leaves");
        assert_eq!(counted(0, "row"), "0 rows");
        assert_eq!(money(-1_234_567.891), "-1,234,567.89");
        assert_eq!(money(999.999), "1,000.00");
        assert_eq!(money(0.000_123), "1.23e-4");
        assert_eq!(money(-0.0), "0.00");
        assert_eq!(percent(0.4721), "47.2%");
    }
}
