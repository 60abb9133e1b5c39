//! Numbers as people read them.

/// A whole number with its thousands marked.
pub(crate) fn count(number: u64) -> String {
    grouped(&number.to_string())
}

/// A number and its noun: "1 row", "2 rows".
pub(crate) fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// A measure to four significant digits, or to the unit if it has more.
pub(crate) fn figure(value: f64) -> String {
    rounded(value, 4)
}

/// A measure to `digits` significant digits, or to the unit if it has more.
pub(crate) fn rounded(value: f64, digits: usize) -> String {
    if value != 0.0 && !(1e-5..1e12).contains(&value.abs()) {
        let text = format!("{value:.*e}", digits - 1);
        return text
            .split_once('e')
            .map_or(text.clone(), |(front, power)| format!("{}e{power}", trim(front)));
    }
    trim(&fixed(value, decimals(value, digits))).into()
}

/// A measure and its limit, with enough digits that they differ.
pub(crate) fn told_apart(value: f64, limit: f64) -> [String; 2] {
    let pair = |digits: usize| [value, limit].map(|number| rounded(number, digits));
    (4..16).map(pair).find(|[a, b]| a != b).unwrap_or_else(|| pair(4))
}

/// The decimals that show `digits` significant digits of `value`.
pub(crate) fn decimals(value: f64, digits: usize) -> usize {
    let text = format!("{value:e}");
    let power = text.split_once('e').and_then(|(_, power)| power.parse().ok()).unwrap_or(0i64);
    (digits as i64 - 1 - power).max(0) as usize
}

/// A number with exactly this many decimals.
pub(crate) fn fixed(value: f64, decimals: usize) -> String {
    let text = format!("{:.decimals$}", value.abs());
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let sign = if value < 0.0 && text.bytes().any(|digit| matches!(digit, b'1'..=b'9')) { "-" } else { "" };
    format!("{sign}{}{fraction}", grouped(whole))
}

/// A column of measures with the same decimals, enough to tell the largest and smallest apart.
pub(crate) fn aligned(values: &[f64], digits: usize) -> Vec<String> {
    let (low, high) = ends(values.iter().copied());
    let largest = low.abs().max(high.abs());
    if largest != 0.0 && !(1e-5..1e12).contains(&largest) {
        return values.iter().map(|&value| rounded(value, digits)).collect();
    }
    let whole = values.iter().all(|value| value.fract() == 0.0);
    let places = if whole { 0 } else { decimals(largest, digits).max(decimals(high - low, 2).min(6)) };
    let are_years = low >= 1800.0 && high <= 2200.0;
    let texts = values.iter().map(|&value| fixed(value, places));
    texts.map(|text| if are_years { text.replace(',', "") } else { text }).collect()
}

/// One value of the input, which may be a year.
pub(crate) fn amount(value: f64) -> String {
    let text = aligned(&[value], 4).concat();
    if text.contains('e') { text } else { trim(&text).into() }
}

/// A fraction as a percentage, with a decimal where that matters.
pub(crate) fn percent(share: f64) -> String {
    format!("{}%", rounded(100.0 * share, if share.abs() < 0.1 { 2 } else { 3 }))
}

/// "3 to 5", or "3" if that is both ends.
pub(crate) fn span(values: impl IntoIterator<Item = f64>, show: impl Fn(f64) -> String) -> String {
    let (low, high) = ends(values);
    let (low, high) = (show(low), show(high));
    if low == high { low } else { format!("{low} to {high}") }
}

/// The least and the greatest.
pub(crate) fn ends(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)))
}

/// Dividing by a whole power of ten gives the shortest decimals; multiplying by its inverse does not.
pub(crate) fn times_ten_to(value: f64, power: i32) -> f64 {
    let factor = libm::exp10(power.abs().into());
    if power < 0 { value / factor } else { value * factor }
}

fn trim(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
}

fn grouped(digits: &str) -> String {
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_four_digits_at_any_magnitude() {
        let cases = [
            (0.0, "0"),
            (1968.6, "1,969"),
            (51381.5, "51,382"),
            (-1234567.0, "-1,234,567"),
            (0.012345, "0.01235"),
            (2.5, "2.5"),
            (9.99996, "10"),
            (4e14, "4e14"),
            (-1.23456e-12, "-1.235e-12"),
        ];
        for (value, text) in cases {
            assert_eq!(figure(value), text);
        }
    }

    #[test]
    fn a_column_shares_its_decimals_and_has_no_negative_zero() {
        assert_eq!(aligned(&[120.26, 3.0, -0.001], 4), ["120.3", "3.0", "0.0"]);
        assert_eq!(
            [aligned(&[1963.0, 1980.0], 4), aligned(&[963.0, 1980.0], 4)],
            [["1963", "1980"], ["963", "1,980"]]
        );
        assert_eq!(aligned(&[1e6 + 0.5, 1e6 + 4.5], 4), ["1,000,000.5", "1,000,004.5"]);
    }
}
