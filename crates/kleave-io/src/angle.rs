//! Angles in degrees, minutes and seconds.

/// The degrees in `40°26'46"N`, `N 40° 26.767'`, `-73:59:10`, `40d26m46s` or `40 26 46 N`. There must
/// be minutes, and only the last part may have a fraction.
pub(crate) fn sexagesimal(text: &str) -> Option<f64> {
    let sign_of = |c: char| match c {
        'N' | 'E' | 'n' | 'e' | '+' => Some(1.0),
        'S' | 'W' | 's' | 'w' | '-' => Some(-1.0),
        _ => None,
    };
    let (first, last) = (text.chars().next()?, text.chars().next_back()?);
    let ends_in_seconds = last == 's' && text.contains('m') && !text.ends_with(" s");
    let after = sign_of(last).filter(|_| last.is_alphabetic() && !ends_in_seconds);
    let (sign, mut rest) = match (sign_of(first), after) {
        (None, None) => (1.0, text),
        (Some(sign), None) => (sign, &text[1..]),
        (None, Some(sign)) => (sign, &text[..text.len() - 1]),
        (Some(_), Some(_)) => return None,
    };
    // Without a compass letter, hyphens would as well make a date.
    let hyphen = if after.is_some() || first.is_alphabetic() { "-" } else { ":" };
    let marks: [&[&str]; 3] = [
        &["°", "º", "˚", "deg", "d", ":", hyphen],
        &["'", "′", "´", "m", ":", hyphen],
        &["''", "\"", "″", "”", "′′", "s"],
    ];

    let mut parts = Vec::new();
    for marks in marks {
        rest = rest.trim_start();
        if rest.is_empty() {
            break;
        }
        let (digits, tail) =
            rest.split_at(rest.find(|c| !matches!(c, '0'..='9' | '.' | ',')).unwrap_or(rest.len()));
        parts.push(digits.replace(',', ".").parse::<f64>().ok()?);
        rest = marks.iter().find_map(|mark| tail.trim_start().strip_prefix(mark)).unwrap_or(tail);
    }
    let (_, whole) = parts.split_last().filter(|(_, whole)| !whole.is_empty())?;
    // Rounding can carry a last part to 60.
    let is_valid =
        whole.iter().all(|part| part.fract() == 0.0) && parts[1..].iter().all(|&part| part <= 60.0);
    let seconds: f64 = parts.iter().zip([3600.0, 60.0, 1.0]).map(|(part, scale)| part * scale).sum();
    (is_valid && rest.trim().is_empty()).then_some(sign * seconds / 3600.0)
}
