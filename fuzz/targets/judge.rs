//! Any text is answered or refused by both textbook rules.
#![no_main]

use kleave::textbook::{Rule, judge};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The answer to bisect has as many lines as the first number says, so a large one is only slow.
    let lines = text.split_whitespace().next().and_then(|word| word.parse::<u64>().ok());
    if lines.is_none_or(|lines| !(10_000..1_000_000_000).contains(&lines))
        && let Ok(verdict) = judge(Rule::Bisect, text)
    {
        assert_eq!(Some(verdict.output.lines().count() as u64), lines);
    }
    if let Ok(verdict) = judge(Rule::Balance, text) {
        assert!(verdict.output.lines().count() >= 2);
    }
});
