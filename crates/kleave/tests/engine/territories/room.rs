use std::assert_matches;

use kleave::{Balance, Bisect, Clash, Data, Error, ErrorKind, Model, Options};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{cases, error, floats, least, loads, sites, within};

fn plan(options: Options, values: &[f64]) -> Model {
    options.fit(&Data::new(values, 1).unwrap()).unwrap().model
}

fn sizes(model: &Model) -> Vec<u64> {
    model.groups().iter().map(|group| group.size).collect()
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn an_equal_plan_stays_equal_at_the_least_cost(old in vec(0u8..12, 3..12), new in vec(0u8..12, 1..8), k in 1usize..4) {
        let mut model = plan(Options::balance(k), &floats(old));
        let (before, new, centres) = (model.clone(), floats(new), model.centres());
        let ones = vec![1.0; new.len()];
        let cost = |labels: &[u32]| {
            let grown: Vec<_> = loads(labels, &ones, k).iter().zip(sizes(&before)).map(|(more, size)| *more as u64 + size).collect();
            (grown.iter().max()? - grown.iter().min()? <= 1).then(|| error(&new, &ones, &centres, labels))
        };
        let found = cost(&model.place(&Data::new(&new, 1).unwrap()).unwrap()).unwrap();
        prop_assert!(found <= least(new.len(), k, cost).unwrap() + 1e-9);
        prop_assert!((model.sse() - before.sse() - found).abs() < 1e-9);
        prop_assert_eq!(Model::from_json(model.to_json().as_bytes()).unwrap().centres(), centres);
    }
}

#[test]
fn without_room_nothing_changes() {
    let mut model = plan(within(2, 0.0, 3.0), &[0.0, 1.0, 10.0, 11.0]);
    let before = model.clone();
    let refusal = model.place(&Data::new(&[0.0; 5], 1).unwrap());
    assert_eq!((refusal, &model), (Err(Error::NoRoom { total: 5.0, room: 2.0, missing: 3.0 }), &before));
    assert_eq!(model.place(&Data::new(&[4.0, 0.0], 1).unwrap()), Ok(vec![1, 0]));
}

#[test]
fn a_tolerance_follows_the_growing_mean() {
    let options =
        Options { k: Some(2), ..Options::new(Balance { tolerance: Some(0.2), ..Balance::default() }) };
    let mut model = plan(options, &floats(0..10));
    model.place(&Data::new(&[0.0; 10], 1).unwrap()).unwrap();
    assert_eq!((sizes(&model), model.groups()[0].max), (vec![12, 8], Some(12.0)));
}

#[test]
fn a_tree_keeps_its_limits_and_kmeans_has_none() {
    let (values, new) = ([0.0, 1.0, 10.0, 11.0], Data::new(&[2.0, 3.0], 1).unwrap());
    let tree = |bisect| plan(Options::new(bisect), &values).place(&new);
    assert_eq!(tree(Bisect { max_size: Some(3.0), ..Bisect::default() }), Ok(vec![0, 1]));
    assert_eq!(
        tree(Bisect { max_radius: Some(2.0), ..Bisect::default() }),
        Err(Error::Clash {
            cause: Clash::OutOfReach { distance: 2.5, max: 2.0 },
            rows: vec![1],
            group: None
        })
    );
    assert_eq!(plan(Options::kmeans(2), &values).place(&new), Ok(vec![0, 0]));
}

#[test]
fn weighted_newcomers_need_room_for_their_weight() {
    let old = Data::new(&[0.0, 1.0, 10.0], 1).unwrap().with_weights(&[4.0, 3.0, 5.0]).unwrap();
    let mut model = within(2, 0.0, 10.0).fit(&old).unwrap().model;
    let new = Data::new(&[0.0, 10.0], 1).unwrap();
    assert_matches!(model.place(&new), Err(Error::Needs { .. }));
    assert_eq!(
        model.place(&new.with_weights(&[4.0, 4.0]).unwrap()).unwrap_err().kind(),
        ErrorKind::Infeasible
    );
    assert_eq!(model.place(&new.with_weights(&[5.0, 3.0]).unwrap()), Ok(vec![1, 0]));
    assert!(model.groups().iter().all(|group| group.weight == 10.0));
}

#[test]
fn a_weighted_plan_stays_even_and_its_heavy_row_alone() {
    let (values, mut weights) = sites(900);
    weights[0] = 1e5;
    let part = |rows: std::ops::Range<usize>| {
        Data::new(&values[2 * rows.start..2 * rows.end], 2)?.with_weights(&weights[rows])
    };
    let mut model = Options::balance(5).fit(&part(0..600).unwrap()).unwrap().model;
    model.place(&part(600..900).unwrap()).unwrap();
    let share = weights[1..].iter().sum::<f64>() / 4.0;
    let mut loads: Vec<_> = model.groups().iter().map(|group| group.weight).collect();
    loads.retain(|load| (load / share - 1.0).abs() > 0.05);
    assert_eq!(loads, [1e5]);
}
