//! The rules against the conformance cases and the exact oracle in `tests/textbook`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::{JudgeError, Rule, balance, judge};
use crate::{Balance, Bisect, Data, Error, Fit, Options};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/textbook")
}

/// Checks `answer` against the oracle on every problem.
fn assert_matches_oracle(mode: &str, problems: &[String], answer: impl Fn(&str) -> String) {
    let mut python = Command::new("python3")
        .arg("-B")
        .arg(folder().join("batch.py"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("the oracle needs python3");
    let batch: Vec<_> = problems.iter().map(|problem| (mode, problem)).collect();
    serde_json::to_writer(std::io::BufWriter::new(python.stdin.take().unwrap()), &batch).unwrap();
    let expected: Vec<String> = serde_json::from_slice(&python.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(expected.len(), problems.len());
    for (problem, expected) in problems.iter().zip(expected) {
        assert_eq!(answer(problem), expected, "on {problem}");
    }
}

struct Dice(ChaCha8Rng);

impl Dice {
    fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    fn up_to(&mut self, most: usize) -> usize {
        1 + self.0.next_u64() as usize % most
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.up_to(choices.len()) - 1]
    }

    /// Values on a lattice of few points, so that ties abound, some nudged by one.
    fn lattice(&mut self, count: usize, steps: &[i128], offsets: &[i128]) -> String {
        let (side, step, offset) = (self.pick(&[2, 3, 4, 7, 30]), self.pick(steps), self.pick(offsets));
        let nudge = self.pick(&[1, 1, 2]);
        (0..count)
            .map(|_| format!(" {}", offset + step * self.up_to(side) as i128 - self.up_to(nudge) as i128))
            .collect()
    }
}

#[test]
fn conformance_cases_match() {
    for (rule, name) in [(Rule::Bisect, "bisect"), (Rule::Balance, "balance")] {
        let paths = std::fs::read_dir(folder().join(name)).unwrap().map(|entry| entry.unwrap().path());
        let inputs: Vec<_> = paths.filter(|path| path.extension().unwrap() == "in").collect();
        assert!(inputs.len() > 20);
        for path in inputs {
            let verdict = judge(rule, &std::fs::read_to_string(&path).unwrap()).unwrap();
            assert_eq!(
                verdict.output,
                std::fs::read_to_string(path.with_extension("out")).unwrap(),
                "{path:?}"
            );
        }
    }
}

#[test]
fn random_bisect_problems_match_the_oracle() {
    let mut dice = Dice::new(1);
    let problem = |index| {
        let (k, points) = if index % 200 == 0 { (4, 300) } else { (dice.up_to(7), dice.up_to(14)) };
        format!(
            "{k} {points}{}",
            dice.lattice(2 * points, &[1, 1, 3, 33, 1 << 53, 10i128.pow(36)], &[0, -9, 1 << 62])
        )
    };
    let problems: Vec<_> = (0..2000).map(problem).collect();
    assert_matches_oracle("bisect", &problems, |text| judge(Rule::Bisect, text).unwrap().output);
}

#[test]
fn random_balance_problems_match_the_oracle() {
    let mut dice = Dice::new(2);
    let problem = |_| {
        let (rows, dims) = (dice.up_to(40), dice.up_to(3));
        let values = dice.lattice((rows + 1) * dims, &[1, 1, 3, 1 << 25, 1 << 57], &[2, -9, 1 << 62]);
        format!("{rows} {dims} {}{values}", dice.up_to(rows.min(7)))
    };
    let problems: Vec<_> = (0..2000).map(problem).collect();
    assert_matches_oracle("balance", &problems, |text| judge(Rule::Balance, text).unwrap().output);
}

#[test]
fn floats_are_taken_at_their_exact_value() {
    let mut dice = Dice::new(3);
    let problem = |_| {
        let (k, dims, rows) = (dice.up_to(5), dice.up_to(3), dice.up_to(12));
        let scales = [0.1, 0.1, 1.0 / 3.0, 3e-7, 1e-6, 5e-324, 1e-300, 1e150, 4.4e307];
        let (scales, offset) = ([dice.pick(&scales), dice.pick(&scales)], dice.pick(&[0.0, 0.0, 1e10]));
        let mixed = dice.up_to(2);
        let value = |_| format!(" {:e}", offset + dice.pick(&scales[..mixed]) * (dice.up_to(9) as f64 - 5.0));
        format!("{k} {dims}{}", (0..rows * dims).map(value).collect::<String>())
    };
    let problems: Vec<_> = (0..600).map(problem).collect();
    assert_matches_oracle("floats", &problems, |text| {
        let numbers: Vec<f64> = text.split(' ').map(|word| word.parse().unwrap()).collect();
        let fit = fit_bisect(&numbers[2..], numbers[1] as usize, numbers[0] as usize);
        let mut sizes: Vec<_> = fit.model.groups().iter().map(|group| group.size as usize).collect();
        sizes.sort_unstable();
        sizes.iter().rev().map(usize::to_string).collect::<Vec<_>>().join(" ")
    });
}

#[test]
fn cycles_are_found_after_checkpoints_have_been_dropped() {
    let mut dice = Dice::new(4);
    let mut long_runs = 0;
    for _ in 0..8 {
        let values: Vec<i64> = (0..2 * 8000).map(|_| dice.up_to(1_000_000) as i64).collect();
        let mut greedy = super::greedy::Greedy::new(&values, 2, 50);
        let (mut centres, mut seen, mut rounds) =
            (values[..100].to_vec(), std::collections::HashMap::new(), Vec::new());
        while !seen.contains_key(&centres) && rounds.len() < 3000 {
            seen.insert(centres.clone(), rounds.len());
            centres = greedy.round(&centres);
            rounds.push((greedy.score(&centres), balance::sorted(&centres, 2)));
        }
        let Some(&start) = seen.get(&centres) else { continue };
        let found = balance::balance(&values, 2, 50, usize::MAX, &()).unwrap();
        assert_eq!(found.cycle, Some(rounds.len() - start));
        assert_eq!(balance::sorted(&found.centres, 2), rounds[start..].iter().min().unwrap().1);
        long_runs += usize::from(rounds.len() > 600);
    }
    assert!(long_runs > 0);
}

#[test]
fn only_a_longer_cycle_is_mentioned() {
    assert_eq!(judge(Rule::Balance, "4 1 2  0 1 1 2  0").unwrap().cycle, Some(2));
    assert_eq!(judge(Rule::Balance, "4 1 2  0 9 1 8  0").unwrap().cycle, None);
}

#[test]
fn bad_problems_name_their_fault() {
    let message = |rule, text| judge(rule, text).unwrap_err().to_string();
    assert_eq!(message(Rule::Bisect, ""), "the input ends before the number of clusters N");
    assert!(message(Rule::Bisect, "0 1 5 5").contains("N must be a whole number from 1"));
    assert!(message(Rule::Bisect, "1\n1\n5 5.5").starts_with("line 3: a value must be a whole number"));
    assert!(message(Rule::Bisect, "1 1 5 5 5").ends_with("but 3 follow"));
    assert!(message(Rule::Balance, "1 1 1 9223372036854775808 0").contains("9223372036854775807"));
    assert_eq!(judge(Rule::Balance, "1 1 2 0 0"), Err(JudgeError::TooManyGroups { k: 2, rows: 1 }));
    assert!(matches!(
        judge(Rule::Balance, "4294967295 4294967295 1 0"),
        Err(JudgeError::WrongCount { found: 1, .. })
    ));
    std::assert_matches!(judge(Rule::Bisect, "4000000000 1 0 0"), Err(JudgeError::AnswerTooLong { .. }));
}

fn fit_bisect(values: &[f64], dims: usize, k: usize) -> Fit {
    let options = Options { k: Some(k), ..Options::new(Bisect { textbook: true, ..Bisect::default() }) };
    options.fit(&Data::new(values, dims).unwrap()).unwrap()
}

fn balance_options(k: usize) -> Options {
    Options { k: Some(k), ..Options::new(Balance { textbook: true, ..Balance::default() }) }
}

#[test]
fn a_bisected_table_keeps_its_tree() {
    let fit = fit_bisect(&[51.0, 0.0, 10.0, 1.0, 11.0, 50.0], 1, 3);
    assert_eq!((fit.labels, fit.model.sse(), fit.off_boundary), (vec![2, 0, 1, 0, 1, 2], 1.5, 0));
    assert_eq!(fit.model.cut(2).unwrap().0.centres(), [5.5, 50.5]);
}

#[test]
fn values_whose_squares_overflow_are_bisected() {
    let fit = fit_bisect(&[f64::MAX, 1.0, -f64::MAX, 3.0], 1, 3);
    assert_eq!((fit.labels, fit.model.sse()), (vec![2, 1, 0, 1], 2.0));
    assert_eq!(fit.model.centres(), [-f64::MAX, 2.0, f64::MAX]);
}

#[test]
fn a_balanced_table_has_sorted_floored_centres() {
    let fit = balance_options(2).fit(&Data::new(&[9.0, -3.0, 8.0, 0.0], 1).unwrap()).unwrap();
    assert_eq!((fit.labels, fit.model.centres()), (vec![1, 0, 1, 0], vec![-2.0, 8.0]));
    assert!(fit.model.converged());
}

#[test]
fn balance_that_runs_out_of_rounds_is_not_converged() {
    let data = Data::new(&[0.0, 1.0, 1.0, 2.0], 1).unwrap();
    assert!(!Options { max_iter: 1, ..balance_options(2) }.fit(&data).unwrap().model.converged());
}

#[test]
fn balance_refuses_fractions_and_weights() {
    let data = Data::new(&[1.0, 2.5], 1).unwrap();
    assert_eq!(balance_options(1).fit(&data), Err(Error::NotWhole { row: 1, column: 0, value: 2.5 }));
    assert!(balance_options(1).fit(&data.with_weights(&[1.0, 1.0]).unwrap()).unwrap_err().is_usage());
}
