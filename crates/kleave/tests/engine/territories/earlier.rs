use std::assert_matches;

use kleave::{Balance, Data, Error, Fit, Moves, Options};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{cases, error, fixed, floats, least, loads, sites, within};

fn limited(k: usize, moves: Moves) -> Options {
    Options { k: Some(k), ..Options::new(Balance { max_moves: Some(moves), ..Balance::default() }) }
}

fn groups_of(fit: &Fit) -> Vec<Option<u32>> {
    fit.labels.iter().copied().map(Some).collect()
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn a_limit_on_moves_gives_the_best_plan_or_the_least_that_would_do(
        rows in vec((0u8..12, proptest::option::of(0u32..4)), 3..9), centres in vec(0u8..12, 2..4), allowed in 0usize..5,
    ) {
        let (values, ones) = (floats(rows.iter().map(|row| row.0)), vec![1.0; rows.len()]);
        let (previous, k): (Vec<_>, _) = (rows.iter().map(|row| row.1).collect(), centres.len());
        let centres = floats(centres);
        let moves = |labels: &[u32]| {
            let is_equal = loads(labels, &ones, k).iter().all(|load| (load - rows.len() as f64 / k as f64).abs() < 1.0);
            let moved = previous.iter().zip(labels).filter(|(old, new)| old.is_some_and(|old| old != **new));
            is_equal.then(|| moved.count() as f64)
        };
        let cost = |labels: &[u32]| {
            moves(labels).filter(|&moves| moves <= allowed as f64).map(|_| error(&values, &ones, &centres, labels))
        };
        let data = Data::new(&values, 1).unwrap().with_previous(&previous).unwrap();
        let found = fixed(&centres, Balance { max_moves: Some(Moves::Rows(allowed)), ..Balance::default() }).fit(&data);
        match least(rows.len(), k, cost) {
            Some(best) => prop_assert_eq!(cost(&found.unwrap().labels), Some(best)),
            None => {
                let least = least(rows.len(), k, moves).unwrap() as usize;
                prop_assert_eq!(found, Err(Error::TooFewMoves { allowed, least, is_proven: true }));
            }
        }
    }

    #[test]
    fn with_weights_the_moves_that_would_do_are_enough(
        rows in vec((0u8..12, 0u8..40, proptest::option::of(0u32..4)), 8..20), k in 1usize..5,
    ) {
        let (values, weights) = (floats(rows.iter().map(|row| row.0)), floats(rows.iter().map(|row| row.1)));
        let previous: Vec<_> = rows.iter().map(|row| row.2).collect();
        let data = Data::new(&values, 1).unwrap().with_weights(&weights).unwrap().with_previous(&previous).unwrap();
        let allowed = match limited(k, Moves::Rows(0)).fit(&data) {
            Err(Error::TooFewMoves { least, .. }) => least,
            found => found.map(|_| 0).unwrap(),
        };
        let fit = limited(k, Moves::Rows(allowed)).fit(&data).unwrap();
        prop_assert!(fit.moved(&data).unwrap() <= allowed as u64);
        prop_assert!(fit.model.groups().iter().all(|group| group.weight > 0.0));
    }
}

#[test]
fn a_plan_that_still_fits_stays_as_it_is() {
    let (values, mut weights) = sites(600);
    weights[0] = 1e4;
    // Beside the first row, which stands alone, five weigh half a share of nine.
    let rest: f64 = weights[6..].iter().sum();
    weights[1..6].fill((rest / 13.0).round());
    let plain = Data::new(&values, 2).unwrap();
    let weighted = plain.with_weights(&weights).unwrap();
    for (options, data) in [
        (Options::balance(7), plain),
        (within(7, 80.0, 90.0), plain),
        (Options::balance(5), weighted),
        (Options::balance(10), weighted),
    ] {
        let first = options.clone().fit(&data).unwrap();
        // Other numbers for the same groups must be kept too.
        let previous: Vec<_> =
            first.labels.iter().map(|label| Some((label + 2) % first.model.k() as u32)).collect();
        assert_eq!(groups_of(&options.fit(&data.with_previous(&previous).unwrap()).unwrap()), previous);
    }
}

#[test]
fn a_turnover_moves_few_rows_in_any_order() {
    for rows in [1200, 6000] {
        let (values, _) = sites(rows + rows / 20);
        let first = Options::balance(8).fit(&Data::new(&values[..2 * rows], 2).unwrap()).unwrap();
        let mut previous = groups_of(&first)[rows / 20..].to_vec();
        previous.resize(rows, None);
        let values = &values[2 * (rows / 20)..];
        let data = Data::new(values, 2).unwrap();
        let fit = Options::balance(8).fit(&data.with_previous(&previous).unwrap()).unwrap();
        assert!(fit.model.groups().iter().all(|group| group.size as usize == rows / 8));
        assert!(fit.moved(&data.with_previous(&previous).unwrap()).unwrap() < rows as u64 / 66);
        assert!(fit.model.sse() < 1.02 * Options::balance(8).fit(&data).unwrap().model.sse());

        let backwards: Vec<_> = values.chunks(2).rev().flatten().copied().collect();
        previous.reverse();
        let data = Data::new(&backwards, 2).unwrap().with_previous(&previous).unwrap();
        assert_eq!(Options::balance(8).fit(&data).unwrap().model, fit.model);
    }
}

#[test]
fn more_moves_buy_a_more_compact_plan() {
    let (values, _) = sites(600);
    let mut order: Vec<_> = (0..600).collect();
    order.sort_by(|&a, &b| values[2 * a].total_cmp(&values[2 * b]));
    let mut stripes = vec![None; 600];
    order.into_iter().enumerate().for_each(|(rank, row)| stripes[row] = Some(rank as u32 / 100));
    let data = Data::new(&values, 2).unwrap();
    let fresh = Options::balance(6).fit(&data).unwrap().model.sse();
    let data = data.with_previous(&stripes).unwrap();
    let errors = [0.0, 0.05, 0.2, 1.0].map(|share| {
        let fit = limited(6, Moves::Share(share)).fit(&data).unwrap();
        assert!(fit.moved(&data).unwrap() as f64 <= share * 600.0);
        fit.model.sse()
    });
    assert!(errors.is_sorted_by(|a, b| a > b) && errors[3] <= 1.001 * fresh, "{errors:?} against {fresh}");
}

#[test]
fn groups_can_be_added_and_dissolved() {
    let data = Data::new(&[0.0, 1.0, 10.0, 11.0, 20.0, 21.0], 1).unwrap();
    let two = [1, 1, 1, 0, 0, 0].map(Some);
    assert_eq!(
        Options::balance(3).fit(&data.with_previous(&two).unwrap()).unwrap().labels,
        [1, 1, 2, 2, 0, 0]
    );
    let three = [1, 1, 2, 2, 0, 0].map(Some);
    assert_eq!(groups_of(&Options::balance(2).fit(&data.with_previous(&three).unwrap()).unwrap()), two);
}

#[test]
fn earlier_groups_are_never_ignored() {
    let data = Data::new(&[0.0, 1.0], 1).unwrap();
    assert_matches!(limited(2, Moves::Rows(1)).fit(&data), Err(Error::Needs { .. }));
    let data = data.with_previous(&[Some(0), None]).unwrap();
    assert_matches!(Options::kmeans(2).fit(&data), Err(Error::Conflict { .. }));
}
