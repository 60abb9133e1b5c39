//! Text that a spreadsheet would run on opening a delimited file, and the mark that stops it.

/// Before a cell, it tells a spreadsheet that the rest is text.
pub(crate) const MARK: char = '\'';

/// Whether a cell would compute something. A sign or `@` before a number, a phone number or plain
/// words does not: that takes a call, an operator, or a reference to another sheet or program.
pub(crate) fn would_run(text: &str) -> bool {
    let mut chars = text.trim().chars();
    let (first, rest) = (chars.next(), chars.as_str());
    let calls = |(at, _): (usize, &str)| {
        let name = rest[..at].trim_end().rsplit(|c: char| !c.is_alphanumeric()).next();
        name.is_some_and(|name| name.contains(char::is_alphabetic))
    };
    match first {
        Some('=' | '＝') => !rest.is_empty(),
        Some('+' | '-' | '@' | '＋' | '－' | '＠') if rest.parse::<f64>().is_err() => {
            rest.match_indices('(').any(calls)
                || rest.trim_end_matches('!').contains(|c| "|!+*^&=<>[".contains(c))
        }
        _ => false,
    }
}

/// The text of a cell that may have been marked, so that a name is the same on its way back in.
pub(crate) fn unmarked(text: &str) -> &str {
    text.strip_prefix(MARK).filter(|rest| would_run(rest)).unwrap_or(text)
}
