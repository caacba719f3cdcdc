//! Numbers as people write them.

use super::Decimal;
use super::plain::scientific;
use crate::core::text::{is_digits, trim};

const CURRENCIES: [&str; 27] = [
    "R$", "US$", "A$", "C$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "฿", "zł",
    "Kč", "kr", "USD", "EUR", "GBP", "CHF", "BRL", "JPY", "INR", "CAD",
];

/// What a text is worth under each decimal mark; under at least one it is a number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Numeral {
    point: Option<f64>,
    comma: Option<f64>,
}

/// How one column writes its numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Notation {
    /// The mark is given, or shown by cells with only one reading.
    Known(Decimal),
    /// Nothing shows the mark, but commas separate the cells, so `1.234` is a little over 1.
    LikelyPoint,
    /// Nothing shows the mark.
    Unknown,
}

impl Decimal {
    fn mark_and_separator(self) -> (char, char) {
        match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        }
    }
}

impl Notation {
    /// The byte that [`plain`](super::plain::plain) may take as the decimal mark.
    pub fn plain_mark(self) -> Option<u8> {
        match self {
            Self::Known(Decimal::Point) | Self::LikelyPoint => Some(b'.'),
            Self::Known(Decimal::Comma) => Some(b','),
            Self::Unknown => None,
        }
    }

    /// The value of a text, if it has exactly one.
    pub fn read(self, text: &str) -> Option<f64> {
        let numeral = Numeral::of(text)?;
        match self {
            Self::Known(Decimal::Point) => numeral.point,
            Self::Known(Decimal::Comma) => numeral.comma,
            Self::LikelyPoint if text.contains('.') => numeral.point.or(numeral.comma),
            _ if numeral.is_ambiguous() => None,
            _ => numeral.point.or(numeral.comma),
        }
    }
}

impl Numeral {
    /// Reads a number with any sign, grouping, currency or percent sign.
    pub fn of(text: &str) -> Option<Self> {
        if !text.chars().any(char::is_numeric) {
            return None;
        }
        let text: String = trim(text).chars().map(to_ascii).collect();
        let (negative, unit, digits) = undress(&text)?;
        let [point, comma] = [Decimal::Point, Decimal::Comma].map(|decimal| {
            let size = unsigned(digits, decimal, unit == Some("%"))?;
            Some(if negative { -size } else { size })
        });
        point.or(comma).map(|_| Self { point, comma })
    }

    /// Whether the two marks give two values, as for `1,234`.
    pub fn is_ambiguous(self) -> bool {
        self.point.zip(self.comma).is_some_and(|(point, comma)| point != comma)
    }

    /// The only mark under which this is a number, if there is only one.
    pub(super) fn shows(self) -> Option<Decimal> {
        match (self.point, self.comma) {
            (Some(_), None) => Some(Decimal::Point),
            (None, Some(_)) => Some(Decimal::Comma),
            _ => None,
        }
    }
}

/// The currency sign or code beside a number.
pub(super) fn currency_of(text: &str) -> Option<&'static str> {
    undress(trim(text))?.1.filter(|&unit| unit != "%")
}

/// Whether a text is digits behind a needless zero, as codes such as `01234` are.
pub(crate) fn is_padded(text: &str) -> bool {
    let text = trim(text);
    text.len() > 1 && text.starts_with('0') && is_digits(text)
}

fn to_ascii(c: char) -> char {
    const FULL_WIDTH_OFFSET: u32 = 0xfee0;
    match c {
        '！'..='～' => char::from_u32(u32::from(c) - FULL_WIDTH_OFFSET).unwrap_or(c),
        '−' | '–' => '-',
        '’' => '\'',
        _ if c.is_whitespace() => ' ',
        _ => c,
    }
}

/// Whether a text is negative, its currency or percent sign, and the digits that are left.
fn undress(mut text: &str) -> Option<(bool, Option<&'static str>, &str)> {
    let (mut negative, mut unit) = (None, None);
    loop {
        let bracketed = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
        let minus = bracketed.or(text.strip_prefix('-')).or(text.strip_suffix('-'));
        let sign =
            minus.map(|rest| (true, rest)).or(text.strip_prefix('+').map(|rest| (false, rest)));
        let strip = |name| Some((name, text.strip_prefix(name).or(text.strip_suffix(name))?));
        let bare =
            [text.chars().next()?, text.chars().next_back()?].iter().all(char::is_ascii_digit);
        text = if let (None, Some((is_minus, rest))) = (negative, sign) {
            negative = Some(is_minus);
            rest.trim()
        } else if unit.is_none()
            && !bare
            && let Some((name, rest)) = ["%"].into_iter().chain(CURRENCIES).find_map(strip)
        {
            unit = Some(name);
            rest.trim()
        } else {
            return Some((negative == Some(true), unit, text));
        };
    }
}

fn unsigned(text: &str, decimal: Decimal, percent: bool) -> Option<f64> {
    let (mark, separator) = decimal.mark_and_separator();
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    let grouped = || [separator, ' ', '\''].iter().any(|&by| is_grouped(whole, by));
    let sound = match (whole, fraction) {
        ("", _) => is_digits(fraction),
        _ => (is_digits(whole) || grouped()) && (fraction.is_empty() || is_digits(fraction)),
    };
    let exponent = i32::from(exponent.parse::<i16>().ok().filter(|_| sound)?);
    let whole = whole.replace(|c: char| !c.is_ascii_digit(), "");
    scientific(format!("0{whole}.{fraction}e{}", exponent - if percent { 2 } else { 0 }).as_bytes())
}

/// Whether digits come in threes, or with commas in the Indian twos before a last three.
fn is_grouped(whole: &str, by: char) -> bool {
    let groups: Vec<&str> = whole.split(by).collect();
    let [first, middle @ .., last] = &groups[..] else { return false };
    let all_of =
        |size: usize| first.len() <= size && middle.iter().all(|group| group.len() == size);
    groups.iter().all(|group| is_digits(group))
        && !first.starts_with('0')
        && last.len() == 3
        && (all_of(3) || by == ',' && all_of(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dressed_numbers_have_one_reading() {
        let cases = [
            ("1,234.5", 1234.5),
            ("1.234,5", 1234.5),
            ("1\u{202f}234,5", 1234.5),
            ("1'234.50", 1234.5),
            ("12,34,567", 1_234_567.0),
            ("1.234.567", 1_234_567.0),
            ("0,125", 0.125),
            ("-$1,200.00", -1200.0),
            ("$-5", -5.0),
            ("($5.25)", -5.25),
            ("R$ 7,5", 7.5),
            ("7,50 €", 7.5),
            ("12.3%", 0.123),
            ("5-", -5.0),
            ("−５", -5.0),
            ("+.5", 0.5),
            ("1,5E-3", 0.0015),
        ];
        for (text, value) in cases {
            assert_eq!(Notation::Unknown.read(text), Some(value), "{text}");
        }
    }

    #[test]
    fn near_misses_are_not_numbers() {
        for text in
            "12O0|1,23,4|1.2.3|--5|5more|65+|30-39|$|e5|1e|1e999|inf|10²|$5%|1 2|0x1F".split('|')
        {
            assert_eq!(Numeral::of(text), None, "{text}");
        }
    }

    #[test]
    fn two_readings_need_the_mark() {
        let read = |notation: Notation| ["1,234", "1.234"].map(|text| notation.read(text));
        assert_eq!(read(Notation::Unknown), [None, None]);
        assert_eq!(read(Notation::LikelyPoint), [None, Some(1.234)]);
        assert_eq!(read(Notation::Known(Decimal::Point)), [Some(1234.0), Some(1.234)]);
        assert_eq!(read(Notation::Known(Decimal::Comma)), [Some(1.234), Some(1234.0)]);
    }
}
