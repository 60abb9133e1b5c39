//! Rules that span a whole plan, on enough rows that most of them stay outside the active set.

use std::assert_matches;

use kleave::{Balance, Data, Error, Fit, Init, Moves, NO_GROUP, Options};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const ROWS: usize = 60_000;
const DEPOTS: [f64; 12] = [20.0, 20.0, 60.0, 250.0, 150.0, 140.0, 160.0, 150.0, 280.0, 30.0, 250.0, 260.0];

/// Places on a coarse grid, so that many repeat or tie, and weights from 1 to 9.
fn places(seed: u64) -> (Vec<f64>, Vec<f64>) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut draws =
        |count, bound: u32| Vec::from_iter((0..count).map(|_| f64::from(random.next_u32() % bound)));
    (draws(2 * ROWS, 300), draws(ROWS, 9).iter().map(|weight| weight + 1.0).collect())
}

fn at_depots(balance: Balance) -> Options {
    Options::new(balance.fixed_centres(true)).k(6).init(Init::Centres(DEPOTS.to_vec()))
}

fn moved(fit: &Fit, earlier: &[Option<u32>]) -> usize {
    fit.labels
        .iter()
        .zip(earlier)
        .filter(|(label, earlier)| earlier.is_some_and(|was| was != **label))
        .count()
}

/// With all groups full, a plan is the cheapest if no cycle of exchanges gains (Floyd and Warshall).
#[test]
fn the_rows_left_out_are_those_that_make_the_plan_cheapest() {
    for seed in 0..3 {
        let (points, _) = places(seed);
        let options = at_depots(Balance::default().max_size(8000.0).leave_out(true));
        let fit = options.fit(&Data::new(&points, 2).unwrap()).unwrap();
        assert!(fit.model.groups().iter().all(|group| group.size == 8000));
        let mut exchange = [[f64::INFINITY; 7]; 7];
        for (point, &label) in points.chunks(2).zip(&fit.labels) {
            let cost = |group: usize| {
                DEPOTS
                    .chunks(2)
                    .nth(group)
                    .map_or(0.0, |at| (point[0] - at[0]).powi(2) + (point[1] - at[1]).powi(2))
            };
            let from = (label as usize).min(6);
            (0..7).for_each(|to| exchange[from][to] = exchange[from][to].min(cost(to) - cost(from)));
        }
        for (via, from, to) in (0..343).map(|code| (code / 49, code / 7 % 7, code % 7)) {
            exchange[from][to] = exchange[from][to].min(exchange[from][via] + exchange[via][to]);
        }
        assert!((0..7).all(|group| exchange[group][group] == 0.0), "seed {seed}");
    }
}

#[test]
fn weighted_rows_fill_the_groups_to_within_half_a_percent() {
    let (points, weights) = places(3);
    let data = Data::new(&points, 2).unwrap().with_weights(&weights).unwrap();
    let fit = Options::new(Balance::default().max_size(20_000.0).leave_out(true)).k(10).fit(&data).unwrap();
    let served = fit.labels.iter().zip(&weights).filter(|(label, _)| **label != NO_GROUP);
    assert!((199_000.0..=200_000.0).contains(&served.map(|(_, weight)| weight).sum::<f64>()));
}

#[test]
fn a_limit_on_moves_is_spent_and_the_least_that_would_do_is_named() {
    let (points, _) = places(4);
    // Strips of unequal width, each of which must come to hold a sixth of the rows.
    let strip =
        |point: &[f64]| Some([44.0, 98.0, 150.0, 200.0, 250.0].partition_point(|&x| x <= point[0]) as u32);
    let earlier = Vec::from_iter(points.chunks(2).map(strip));
    let surplus = |group| earlier.iter().filter(|&&was| was == Some(group)).count().saturating_sub(ROWS / 6);
    let least: usize = (0..6).map(surplus).sum();
    let data = Data::new(&points, 2).unwrap().with_previous(&earlier).unwrap();
    let fit = |moves| at_depots(Balance::default().max_moves(Moves::Rows(moves))).fit(&data);
    assert_matches!(fit(least - 1), Err(Error::TooFewMoves { least: named, .. }) if named == least);
    let mut sse = f64::INFINITY;
    for allowed in [least, 2 * least, 4 * least] {
        let fit = fit(allowed).unwrap();
        assert!((allowed * 9 / 10..=allowed).contains(&moved(&fit, &earlier)), "{allowed}");
        assert!(fit.model.groups().iter().all(|group| group.size as usize == ROWS / 6));
        assert!(fit.model.sse() < sse);
        sse = fit.model.sse();
    }
}
