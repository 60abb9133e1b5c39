//! Hundreds of groups, and many rows, where the engine takes its short cuts.

use std::assert_matches;

use kleave::{Balance, Data, Error, Fit, Init, NO_GROUP, Options};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// Places on a few islands of very different density, and for each a whole weight from `least` to `least + 8`.
fn islands(rows: usize, least: u32, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut below = |bound: u32| f64::from(random.next_u32() % bound);
    let mut place = |_| {
        let island = (below(5) * below(5)).min(7.0);
        let side = 30 + 200 * island as u32;
        [20_000.0 * (island % 3.0) + below(side), 9000.0 * island + below(side)]
    };
    let points = (0..rows).flat_map(&mut place).collect();
    (points, (0..rows).map(|_| f64::from(least) + below(9)).collect())
}

fn sizes(fit: &Fit, weights: &[f64]) -> Vec<f64> {
    let mut sizes = vec![0.0; fit.model.k()];
    fit.labels.iter().zip(weights).for_each(|(&label, weight)| sizes[label as usize] += weight);
    sizes
}

fn assert_within_five_percent(points: &[f64], weights: &[f64], k: usize) {
    let data = Data::new(points, 2).unwrap().with_weights(weights).unwrap();
    let fit = Options::new(Balance::default().tolerance(0.05)).k(k).fit(&data).unwrap();
    let share = weights.iter().sum::<f64>() / k as f64;
    assert!(sizes(&fit, weights).iter().all(|size| (size / share - 1.0).abs() <= 0.05));
}

#[test]
fn heavy_rows_are_packed_in_few_more_groups_than_their_total_needs() {
    let (points, weights) = islands(600, 5, 0);
    let data = Data::new(&points, 2).unwrap().with_weights(&weights).unwrap();
    let fit = Options::new(Balance::default().max_size(20.0)).fit(&data).unwrap();
    assert!(sizes(&fit, &weights).iter().all(|&size| (5.0..=20.0).contains(&size)));
    let least = weights.iter().sum::<f64>() / 20.0;
    assert!(fit.model.k() as f64 <= 1.07 * least, "{} groups for {least}", fit.model.k());
}

#[test]
fn every_group_gets_a_row_even_if_there_are_no_more_rows_than_groups() {
    let (points, weights) = islands(600, 5, 1);
    let data = Data::new(&points, 2).unwrap().with_weights(&weights).unwrap();
    for k in [400, 560, 600] {
        let fit = Options::new(Balance::default().max_size(20.0)).k(k).fit(&data).unwrap();
        assert!(sizes(&fit, &weights).iter().all(|&size| (5.0..=20.0).contains(&size)), "k = {k}");
    }
}

#[test]
fn small_weighted_groups_are_within_a_row_of_their_share() {
    let (points, weights) = islands(2000, 1, 2);
    let fit = Options::balance(500).fit(&Data::new(&points, 2).unwrap().with_weights(&weights).unwrap());
    let share = weights.iter().sum::<f64>() / 500.0;
    assert!(sizes(&fit.unwrap(), &weights).iter().all(|size| (size - share).abs() < 9.0));
}

#[test]
fn whole_weights_meet_a_tolerance_that_is_no_whole_number_on_every_island() {
    for seed in 8..12 {
        let (points, weights) = islands(6000, 1, seed);
        assert_within_five_percent(&points, &weights, 230);
    }
}

#[test]
fn many_rows_at_few_places_meet_a_tolerance() {
    let (places, weights) = islands(4000, 1, 12);
    let points = places[..2 * 80].repeat(50);
    assert_within_five_percent(&points, &weights, 310);
}

#[test]
fn rules_hold_among_many_weighted_groups() {
    let (points, weights) = islands(2000, 1, 13);
    let data = Data::new(&points, 2).unwrap().with_weights(&weights).unwrap();
    let share = (weights.iter().sum::<f64>() / 230.0).floor();
    let fit = |balance: Balance, max: f64, data: &Data| {
        let labels = Options::new(balance.max_size(max)).k(230).fit(data).unwrap().labels;
        let mut sizes = [0.0; 230];
        let served = labels.iter().zip(&weights).filter(|(label, _)| **label != NO_GROUP);
        served.for_each(|(&label, weight)| sizes[label as usize] += weight);
        assert!(sizes.iter().all(|size| (1.0..=max).contains(size)), "at most {max}");
        labels
    };
    assert!(fit(Balance::default().leave_out(true), share - 3.0, &data).contains(&NO_GROUP));
    let earlier = Vec::from_iter(fit(Balance::default(), share + 6.0, &data).into_iter().map(Some));
    let labels = fit(Balance::default(), share + 4.0, &data.with_previous(&earlier).unwrap());
    assert!(labels.iter().zip(&earlier).filter(|(new, old)| Some(**new) == **old).count() > 1000);
    let pins = Vec::from_iter(earlier.iter().zip(0..).map(|(&group, row)| group.filter(|_| row % 20 == 0)));
    let labels = fit(Balance::default(), share + 6.0, &data.with_pins(&pins).unwrap());
    assert!(labels.iter().zip(&pins).all(|(&label, pin)| pin.is_none_or(|pin| pin == label)));
}

/// Equal sizes with every row in its cheapest cell prove an assignment optimal, by duality.
#[test]
fn prices_prove_the_assignment_to_depots_across_seas() {
    for (k, size, seed) in [(300, 10, 3), (300, 30, 5), (210, 4, 7), (40, 25, 9), (40, 500, 11)] {
        let ((points, _), (depots, _)) = (islands(k * size, 1, seed), islands(k, 1, seed + 1));
        let depots = Vec::from_iter(depots.iter().zip(0..).map(|(x, place)| x + f64::from(place) / 1024.0));
        let options = Options::new(Balance::default().fixed_centres(true)).k(k);
        let fit = options.init(Init::Centres(depots.clone())).fit(&Data::new(&points, 2).unwrap()).unwrap();
        assert_eq!(sizes(&fit, &vec![1.0; k * size]), vec![size as f64; k]);
        for (point, &label) in points.chunks(2).zip(&fit.labels) {
            let score = |group: usize| {
                let [x, y] = [0, 1].map(|axis| point[axis] - depots[2 * group + axis]);
                x * x + y * y + fit.model.prices()[group]
            };
            assert!(score(label as usize) <= (0..k).map(score).fold(f64::MAX, f64::min) + 0.01);
        }
    }
}

#[test]
fn a_few_pins_among_many_rows_find_their_own_groups() {
    let mut random = ChaCha8Rng::seed_from_u64(5);
    let points = Vec::from_iter((0..80_000).map(|_| f64::from(random.next_u32() % 10_000)));
    let data = Data::new(&points, 2).unwrap();
    let free = Options::balance(40).seed(1).fit(&data).unwrap();
    let pins =
        Vec::from_iter(free.labels.iter().zip(0..).map(|(&label, row)| (row % 200 == 0).then_some(label)));
    let pinned = Options::balance(40).fit(&data.with_pins(&pins).unwrap()).unwrap();
    assert!(pinned.model.sse() <= 1.02 * free.model.sse(), "{}", pinned.model.sse() / free.model.sse());
}

#[test]
fn a_sample_keeps_the_rows_that_outweigh_a_share_apart() {
    let (points, mut weights) = islands(40_000, 1, 6);
    weights[..30].fill(20_000.0);
    let fit = Options::balance(250).fit(&Data::new(&points, 2).unwrap().with_weights(&weights).unwrap());
    let (fit, share) = (fit.unwrap(), weights[30..].iter().sum::<f64>() / 220.0);
    assert!(sizes(&fit, &weights).iter().all(|&size| size == 20_000.0 || (size - share).abs() < 9.0));
}

#[test]
fn a_range_of_k_refuses_to_leave_rows_out() {
    let plan = Options::new(Balance::default().max_size(2.0).leave_out(true)).k(3).check().unwrap();
    let found = plan.compare(&Data::new(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], 1).unwrap(), 2..=3, &());
    assert_matches!(found, Err(Error::Conflict { second: "leaving rows out", .. }));
}

#[test]
fn no_place_stays_free_while_rows_that_weigh_alike_are_left_out() {
    let (points, _) = islands(1500, 1, 7);
    let options = Options::new(Balance::default().max_size(300.0).leave_out(true)).k(4);
    let fit = options.fit(&Data::new(&points, 2).unwrap()).unwrap();
    assert!(fit.model.groups().iter().all(|group| group.size == 300));
}
