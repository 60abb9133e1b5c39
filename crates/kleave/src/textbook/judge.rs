//! The judges' text formats.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::str::FromStr;

use super::balance::{balance, round_limit, sorted};
use super::bisect::bisect;
use super::exact::Grid;
use super::greedy::exactly_nearest;

/// The most cluster sizes that an answer to bisect may list, over all its lines.
const MAX_LISTED_SIZES: u128 = 250_000_000;

const UNWATCHED: &str = "only a monitor can stop a rule";

/// Which problem a text states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// `N L`, then `L` points `x y`. The answer lists the cluster sizes after each split.
    Bisect,
    /// `N M K`, then `N + 1` rows of `M` values. The answer is the centres and the last row's group.
    Balance,
}

/// The answer to a judge's problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// The text that the judge expects.
    pub output: String,
    /// The number of rounds in the cycle, when balance went round one instead of settling.
    pub cycle: Option<usize>,
}

/// Why a text is not a problem that can be answered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JudgeError {
    /// The text ends within its header.
    #[error("the input ends before {name}")]
    MissingHeader {
        /// The missing number.
        name: &'static str,
    },
    /// A word is not an integer that its place allows.
    #[error("line {line}: {name} must be a whole number {range}, not {word:?}")]
    BadNumber {
        /// The line, from 1.
        line: usize,
        /// What the word stands for.
        name: &'static str,
        /// The values allowed.
        range: &'static str,
        /// The start of the word.
        word: String,
    },
    /// The header and the data disagree.
    #[error("the header calls for {expected} values ({rows} rows of {width}), but {found} follow")]
    WrongCount {
        /// The rows called for, with balance's new customer.
        rows: u64,
        /// The values in a row.
        width: u64,
        /// Their product.
        expected: u64,
        /// The values present.
        found: usize,
    },
    /// Balance was asked for more groups than rows.
    #[error("K = {k} groups cannot be made from N = {rows} customers")]
    TooManyGroups {
        /// The groups asked for.
        k: usize,
        /// The rows.
        rows: usize,
    },
    /// Balance reached its limit of work before the centres repeated.
    #[error(
        "the centres neither settled nor repeated in {rounds} rounds, the limit for an input of this size"
    )]
    NoRepeat {
        /// The rounds played.
        rounds: usize,
    },
    /// The answer to bisect would be too long to print.
    #[error("N = {clusters} lines would list up to {sizes} cluster sizes; the limit is {MAX_LISTED_SIZES}")]
    AnswerTooLong {
        /// The clusters asked for.
        clusters: usize,
        /// The sizes on all lines together.
        sizes: u128,
    },
}

/// Answers a problem given in the judge's text format.
///
/// ```
/// use kleave::textbook::{Rule, judge};
///
/// let verdict = judge(Rule::Bisect, "2\n3\n0 0\n1 0\n9 9\n")?;
/// assert_eq!(verdict.output, "3\n2 1\n");
/// # Ok::<(), kleave::textbook::JudgeError>(())
/// ```
pub fn judge(rule: Rule, text: &str) -> Result<Verdict, JudgeError> {
    let words = Words { text, words: text.split_whitespace() };
    match rule {
        Rule::Bisect => judge_bisect(words),
        Rule::Balance => judge_balance(words),
    }
}

fn judge_bisect(mut words: Words) -> Result<Verdict, JudgeError> {
    let clusters = words.count("the number of clusters N")?;
    let points = words.count("the number of points L")?;
    let values = words.rows::<i128>(points as u64, 2, "that fits in 128 bits")?;
    let (lines, longest) = (clusters as u128, clusters.min(points) as u128);
    let sizes = lines * longest - longest * (longest - 1) / 2;
    if sizes > MAX_LISTED_SIZES {
        return Err(JudgeError::AnswerTooLong { clusters, sizes });
    }
    let (grid, rows) = Grid::of_integers(&values, 2);
    let (found, tree) = bisect(&grid, rows, clusters, &()).expect(UNWATCHED);
    let size = |node: usize| found.parts[node].range.len();

    let mut output = String::new();
    let mut tally = BTreeMap::from([(points, 1)]);
    let mut last_line = 0;
    write_sizes(&mut output, &tally);
    for (&(parent, _), children) in tree.splits.iter().zip(tree.nodes[1..].as_chunks::<2>().0) {
        tally.entry(size(tree.nodes[parent])).and_modify(|count| *count -= 1);
        children.iter().for_each(|&child| *tally.entry(size(child)).or_default() += 1);
        tally.retain(|_, count| *count > 0);
        last_line = output.len();
        write_sizes(&mut output, &tally);
    }
    repeat_tail(&mut output, last_line, clusters - tree.splits.len());
    Ok(Verdict { output, cycle: None })
}

/// Writes one line of sizes, largest first, from how often each occurs.
fn write_sizes(output: &mut String, tally: &BTreeMap<usize, usize>) {
    for (size, &count) in tally.iter().rev() {
        let start = output.len();
        // Writing to a string cannot fail.
        let _ = write!(output, "{size} ");
        repeat_tail(output, start, count);
    }
    output.pop();
    output.push('\n');
}

/// Makes the text from `start` on appear `times` times, by doubling it.
fn repeat_tail(output: &mut String, start: usize, times: usize) {
    let end = start + (output.len() - start) * times;
    while output.len() < end {
        output.extend_from_within(start..output.len().min(start + end - output.len()));
    }
}

fn judge_balance(mut words: Words) -> Result<Verdict, JudgeError> {
    let rows = words.count("the number of customers N")?;
    let dims = words.count("the number of features M")?;
    let k = words.count("the number of groups K")?;
    if k > rows {
        return Err(JudgeError::TooManyGroups { k, rows });
    }
    let values = words.rows::<i64>(
        rows as u64 + 1,
        dims as u64,
        "that fits in 64 bits (at most 9223372036854775807)",
    )?;
    let (customers, newcomer) = values.split_at(rows * dims);
    let balanced = balance(customers, dims, k, round_limit(rows, dims, k), &()).expect(UNWATCHED);
    let cycle = balanced.cycle.ok_or(JudgeError::NoRepeat { rounds: balanced.rounds })?;
    let centres = sorted(&balanced.centres, dims);
    let line = |centre: &[i64]| centre.iter().map(i64::to_string).collect::<Vec<_>>().join(" ") + "\n";
    let mut output: String = centres.chunks_exact(dims).map(line).collect();
    output += &line(&[i64::from(exactly_nearest(newcomer, &centres, 0..k as u32)) + 1]);
    Ok(Verdict { output, cycle: (cycle > 1).then_some(cycle) })
}

/// The words of a text. Nothing is reserved on the header's say-so, so an absurd one costs nothing.
struct Words<'a> {
    text: &'a str,
    words: std::str::SplitWhitespace<'a>,
}

impl Words<'_> {
    fn count(&mut self, name: &'static str) -> Result<usize, JudgeError> {
        let word = self.words.next().ok_or(JudgeError::MissingHeader { name })?;
        let count: std::num::NonZeroU32 = self.parse(word, name, "from 1 to 4294967295")?;
        Ok(count.get() as usize)
    }

    fn rows<T: FromStr>(&mut self, rows: u64, width: u64, range: &'static str) -> Result<Vec<T>, JudgeError> {
        let values: Vec<T> =
            self.words.clone().map(|word| self.parse(word, "a value", range)).collect::<Result<_, _>>()?;
        let (expected, found) = (rows * width, values.len());
        if found as u64 != expected {
            return Err(JudgeError::WrongCount { rows, width, expected, found });
        }
        Ok(values)
    }

    fn parse<T: FromStr>(
        &self,
        word: &str,
        name: &'static str,
        range: &'static str,
    ) -> Result<T, JudgeError> {
        word.parse().map_err(|_| {
            let before = &self.text[..word.as_ptr().addr() - self.text.as_ptr().addr()];
            JudgeError::BadNumber {
                line: before.matches('\n').count() + 1,
                name,
                range,
                word: word.chars().take(48).collect(),
            }
        })
    }
}
