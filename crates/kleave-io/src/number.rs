//! The ways in which people spell one number. Which of them a column uses is decided in `column`.

use encoding_rs::Encoding;

use crate::Cell;
use crate::angle::sexagesimal;

/// The mark between a number's whole part and its fraction. The other mark separates thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl Decimal {
    pub(crate) fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }

    fn mark(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }
}

/// What is written beside the digits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    None,
    Percent,
    Currency(&'static str),
    /// Such as `kg`. It may as well be a street, so it counts only if the whole column agrees.
    Word(String),
}

/// The value of a spelling, as far as one cell can tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value {
    /// The same in both styles.
    Certain(f64),
    /// A number in one style only.
    Styled(Decimal, f64),
    /// Such as `1,234`, whose one mark is either decimal or separates thousands.
    Ambiguous { mark: Decimal, fraction: f64, whole: f64 },
}

impl Value {
    /// The value in `style`, or in its own if it has only one.
    pub fn in_style(self, style: Decimal) -> f64 {
        match self {
            Self::Certain(value) | Self::Styled(_, value) => value,
            Self::Ambiguous { mark, fraction, .. } if mark == style => fraction,
            Self::Ambiguous { whole, .. } => whole,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reading {
    Empty,
    Text,
    /// Digits beside bytes that are not text, which may be a currency sign in another encoding.
    Undecodable,
    Number(Value, Unit),
}

impl Reading {
    /// The value, if this is a number whatever the rest of its column holds.
    pub fn value(&self) -> Option<Value> {
        match self {
            Self::Number(_, Unit::Word(_)) => None,
            Self::Number(value, _) => Some(*value),
            _ => None,
        }
    }
}

const EMPTY: [&str; 7] = ["", "NA", "N/A", "NaN", "null", "\\N", "#N/A"];
/// As Excel saves a zero in its accounting format without a currency. Any other dash may be a gap.
const ACCOUNTING_ZERO: &[u8] = b" -   ";
const CURRENCIES: [&str; 39] = [
    "US$", "CA$", "AU$", "NZ$", "HK$", "R$", "C$", "A$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪",
    "₫", "฿", "₴", "₦", "₱", "元", "円", "zł", "Kč", "kr.", "kr", "USD", "EUR", "GBP", "CHF", "JPY", "CNY",
    "INR", "CAD", "AUD", "BRL",
];

/// Reads one cell. With `degrees` it is an angle, which may carry `°` and a compass letter.
#[inline]
pub(crate) fn read(cell: &Cell<'_>, encoding: &'static Encoding, degrees: bool) -> Reading {
    let certain = |value: f64| match value.is_nan() {
        true => Reading::Empty,
        false => Reading::Number(Value::Certain(value), Unit::None),
    };
    match cell {
        Cell::Text(bytes) => {
            if **bytes == *ACCOUNTING_ZERO {
                return certain(0.0);
            }
            let bytes = bytes.trim_ascii();
            plain(bytes)
                .map_or_else(|| spelt(bytes, encoding, degrees), |value| Reading::Number(value, Unit::None))
        }
        Cell::Empty => Reading::Empty,
        Cell::Number(value) => certain(*value),
        Cell::Single(value) => certain(f64::from(*value)),
        Cell::Integer(value) => certain(*value as f64),
        Cell::Digits(digits) => fast_float2::parse(&**digits).map_or(Reading::Text, certain),
        Cell::Bool(_) | Cell::Date(_) | Cell::Duration(_) => Reading::Text,
    }
}

/// The degrees of one angle, written in any way that [`Table::degrees`](crate::Table::degrees) reads.
pub fn degrees(text: &str) -> Option<f64> {
    let value = match read(&Cell::Text(text.as_bytes().into()), encoding_rs::UTF_8, true).value()? {
        Value::Ambiguous { fraction, .. } => fraction,
        value => value.in_style(Decimal::Point),
    };
    value.is_finite().then_some(value)
}

/// The fast path: a number as programs write it, unless its point could separate thousands.
#[inline]
fn plain(bytes: &[u8]) -> Option<Value> {
    let value: f64 = fast_float2::parse(bytes).ok().filter(|value: &f64| !value.is_nan())?;
    let unsigned = &bytes[usize::from(matches!(bytes[0], b'-' | b'+'))..];
    Some(match unsigned.iter().position(|&byte| byte == b'.') {
        None => Value::Certain(value),
        Some(at @ 1..=3)
            if unsigned.len() == at + 4
                && unsigned[0] != b'0'
                && unsigned[at + 1..].iter().all(u8::is_ascii_digit) =>
        {
            Value::Ambiguous { mark: Decimal::Point, fraction: value, whole: (value * 1000.0).round() }
        }
        Some(_) => Value::Styled(Decimal::Point, value),
    })
}

fn spelt(bytes: &[u8], encoding: &'static Encoding, degrees: bool) -> Reading {
    let is_empty = |text: &[u8]| EMPTY.iter().any(|mark| mark.as_bytes().eq_ignore_ascii_case(text));
    if bytes.is_ascii() && !bytes.iter().any(|&byte| byte.is_ascii_digit() || byte == b'-') {
        return if is_empty(bytes) { Reading::Empty } else { Reading::Text };
    }
    let (text, damaged) = encoding.decode_without_bom_handling(bytes);
    let text = match text.is_ascii() {
        true => text,
        false => text.chars().filter_map(ordinary_form).collect(),
    };
    let spelt_otherwise = || match degrees {
        true => Some((Value::Certain(sexagesimal(text.trim())?), Unit::None)),
        false => accounting_zero(text.trim()),
    };
    match decorated(text.trim(), degrees).or_else(spelt_otherwise) {
        Some((_, Unit::Word(_))) if damaged => Reading::Text,
        Some(_) if damaged => Reading::Undecodable,
        Some((value, unit)) => Reading::Number(value, unit),
        None if !damaged && is_empty(text.trim().as_bytes()) => Reading::Empty,
        None => Reading::Text,
    }
}

/// A dash beside a currency, as in `$ -`, `- €` or `$-??`.
fn accounting_zero(text: &str) -> Option<(Value, Unit)> {
    let sign = text.trim_end_matches('?').strip_suffix('-').or_else(|| text.strip_prefix('-'))?;
    let sign = sign.trim_start_matches('?').trim();
    Some((Value::Certain(0.0), Unit::Currency(CURRENCIES.iter().find(|known| **known == sign)?)))
}

/// Maps typographic and full-width forms to ASCII, and drops what cannot be seen.
fn ordinary_form(c: char) -> Option<char> {
    match c {
        '−' | '–' => Some('-'),
        '’' => Some('\''),
        '！'..='～' => char::from_u32(u32::from(c) - 0xFEE0),
        '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' | char::REPLACEMENT_CHARACTER => None,
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    }
}

/// Digits with a sign and a unit on either side, in any order.
fn decorated(text: &str, degrees: bool) -> Option<(Value, Unit)> {
    let first = text.find(|c: char| c.is_ascii_digit())?;
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    let leading_mark = text[..first].ends_with(['.', ',']) && !text[..first].ends_with("kr.");
    let start = first - usize::from(leading_mark);
    let (mut before, mut after) = (text[..start].trim(), text[end..].trim());
    if before.len() > 8 || after.len() > 16 {
        return None;
    }

    let mut signs = Vec::new();
    let mut unit = Unit::None;
    while !before.is_empty() || !after.is_empty() {
        let bare = unit == Unit::None;
        if before.contains('(') && after.contains(')') && (before.starts_with('(') || before.ends_with('(')) {
            before = before.trim_matches('(');
            after = after.strip_suffix(')').or_else(|| after.strip_prefix(')'))?;
            signs.push('-');
        } else if take(&mut before, &mut after, "-") {
            signs.push('-');
        } else if take(&mut before, &mut "", "+") {
            signs.push('+');
        } else if degrees {
            let marks = ["degrees", "deg", "°", "º", "N", "E", "S", "W"];
            match marks.into_iter().find(|mark| take(&mut before, &mut after, mark))? {
                "S" | "W" => signs.push('-'),
                "N" | "E" => signs.push('+'),
                _ => {}
            }
        } else if bare && take(&mut before, &mut after, "%") {
            unit = Unit::Percent;
        } else if bare && let Some(sign) = CURRENCIES.iter().find(|sign| take(&mut before, &mut after, sign))
        {
            unit = Unit::Currency(sign);
        } else if bare && before.is_empty() && is_unit(&text[end..]) {
            unit = Unit::Word(std::mem::take(&mut after).to_owned());
        } else {
            return None;
        }
        (before, after) = (before.trim(), after.trim());
    }
    if signs.len() > 1 {
        return None;
    }

    let sign = if signs == ['-'] { -1.0 } else { 1.0 };
    let shift = if unit == Unit::Percent { -2 } else { 0 };
    let body = &text[start..end];
    let [point, comma] =
        [Decimal::Point, Decimal::Comma].map(|style| Some(sign * digits(body, style, shift)?));
    let value = match (point, comma) {
        (Some(point), Some(comma)) if point == comma && !body.contains(['.', ',']) => Value::Certain(point),
        (Some(fraction), Some(whole)) if body.contains('.') => {
            Value::Ambiguous { mark: Decimal::Point, fraction, whole }
        }
        (Some(whole), Some(fraction)) => Value::Ambiguous { mark: Decimal::Comma, fraction, whole },
        (Some(value), None) => Value::Styled(Decimal::Point, value),
        (None, Some(value)) => Value::Styled(Decimal::Comma, value),
        (None, None) => return None,
    };
    Some((value, unit))
}

/// Removes `mark` from the outer end of either side, or from beside the digits if it is alone there.
fn take(before: &mut &str, after: &mut &str, mark: &str) -> bool {
    if let Some(rest) = before.strip_prefix(mark) {
        *before = rest;
    } else if let Some(rest) = after.strip_suffix(mark).filter(|rest| !rest.ends_with(char::is_alphabetic)) {
        *after = rest;
    } else {
        return false;
    }
    true
}

fn is_unit(suffix: &str) -> bool {
    let word = suffix.trim_start();
    word.starts_with(|c: char| c.is_alphabetic() || c == '°')
        && word.chars().all(|c| c.is_alphabetic() || "°²³/".contains(c))
}

/// The value of unsigned digits in one style, times ten to the `shift`, rounded once.
fn digits(body: &str, style: Decimal, shift: i32) -> Option<f64> {
    let (mantissa, exponent) = match body.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
        None => (body, 0),
    };
    let (whole, fraction) = mantissa.split_once(style.mark()).unwrap_or((mantissa, ""));
    let all_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if !all_digits(fraction) {
        return None;
    }
    let mut spelling = String::with_capacity(body.len() + 8);
    match whole.chars().find(|c| !c.is_ascii_digit()) {
        None => spelling.push_str(whole),
        Some(separator) if [style.other().mark(), ' ', '\''].contains(&separator) && mantissa == body => {
            let last = whole.matches(separator).count();
            for (index, group) in whole.split(separator).enumerate() {
                let fits = match group.len() {
                    1..=3 if index == 0 => !group.starts_with('0'),
                    // Lakhs and crores: 12,34,567.
                    2 => index < last && separator == ',',
                    length => length == 3,
                };
                if !fits || !all_digits(group) {
                    return None;
                }
                spelling.push_str(group);
            }
        }
        Some(_) => return None,
    }
    spelling.push('.');
    spelling.push_str(fraction);
    if (exponent, shift) != (0, 0) {
        spelling.push_str(&format!("e{}", exponent.saturating_add(shift)));
    }
    fast_float2::parse(&spelling).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_fast_path_agrees_with_the_general_one(text in "[-+]?[0-9]{0,4}(\\.[0-9]{1,4})?(e-?[0-9])?") {
            if let Some(value) = plain(text.as_bytes()) {
                prop_assert_eq!(decorated(&text, false), Some((value, Unit::None)));
            }
        }
    }
}
