use kleave::remote::{Transport, Worker, merge};
use kleave::{Balance, Bisect, Bound, Data, Error, Fit, Metric, Options, Rule};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{cases, error, fixed, floats, least, loads, sites, within};

fn fit(options: Options, values: &[f64], weights: &[f64]) -> Result<Fit, Error> {
    options.fit(&Data::new(values, values.len() / weights.len())?.with_weights(weights)?)
}

fn tolerant(k: usize, tolerance: f64) -> Options {
    Options { k: Some(k), ..Options::new(Balance { tolerance: Some(tolerance), ..Balance::default() }) }
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn fixed_centres_get_the_best_whole_rows(
        rows in vec((0u8..12, 1u8..9), 3..9), centres in vec(0u8..12, 2..4), below in 0u8..6, above in 0u8..5,
    ) {
        let (values, weights) = (floats(rows.iter().map(|row| row.0)), floats(rows.iter().map(|row| row.1)));
        prop_assume!(weights.iter().any(|&weight| weight != weights[0]));
        let (centres, k) = (floats(centres.clone()), centres.len());
        let share = (weights.iter().sum::<f64>() / k as f64).round();
        let (min, max) = ((share - f64::from(below)).max(1.0), share + f64::from(above));
        let cost = |labels: &[u32]| {
            let holds = loads(labels, &weights, k).iter().all(|load| (min..=max).contains(load));
            holds.then(|| error(&values, &weights, &centres, labels))
        };
        let sizes = Balance { min_size: Some(Bound::All(min)), max_size: Some(Bound::All(max)), ..Balance::default() };
        let found = fit(fixed(&centres, sizes), &values, &weights).ok().map(|fit| cost(&fit.labels));
        prop_assert_eq!(found, least(rows.len(), k, cost).map(Some));
    }

    #[test]
    fn without_limits_groups_are_as_even_as_whole_rows_allow(rows in vec((0u8..6, 0u32..9), 6..24), k in 1usize..7) {
        let values = floats(rows.iter().map(|row| row.0));
        let weights: Vec<_> = rows.iter().map(|row| 1.7f64.powi(row.1 as i32)).collect();
        let fit = fit(Options::balance(k), &values, &weights).unwrap();
        let (loads, mut left) = (loads(&fit.labels, &weights, k), weights.clone());
        left.sort_by(f64::total_cmp);
        let share = |left: &[f64]| left.iter().sum::<f64>() / (k + left.len() - weights.len()) as f64;
        while left[left.len() - 1] > share(&left) * (1.0 + 1e-12) {
            left.pop();
        }
        let heaviest = left[left.len() - 1];
        for (group, load) in loads.iter().enumerate() {
            let members: Vec<_> = (0..rows.len()).filter(|&row| fit.labels[row] as usize == group).collect();
            if members.iter().any(|&row| weights[row] > heaviest) {
                prop_assert_eq!(members.len(), 1);
            } else {
                prop_assert!((load - share(&left)).abs() < heaviest && *load > 0.0, "{loads:?}");
            }
        }
    }
}

struct Workers(Vec<Worker>);

impl Transport for Workers {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, Error> {
        merge(&self.0.iter_mut().map(|worker| worker.answer(request)).collect::<Result<Vec<_>, _>>()?)
    }
}

#[test]
fn limits_hold_and_the_result_is_the_same_in_any_order_and_any_shards() {
    // The larger fits seat only a band, and the last of each size sets a row aside.
    for (rows, options, giant) in [
        (500, tolerant(7, 0.01), 1.0),
        (500, Options::balance(5), 1e5),
        (20_000, tolerant(30, 0.001), 1.0),
        (20_000, Options::balance(40), 1e5),
    ] {
        let (values, mut weights) = sites(rows);
        (weights[3], weights[4]) = (giant, 0.0);
        let (k, found) = (options.k.unwrap(), fit(options.clone(), &values, &weights).unwrap());
        let mut loads = loads(&found.labels, &weights, k);
        assert_eq!(loads, found.model.groups().iter().map(|group| group.weight).collect::<Vec<_>>());
        loads.retain(|&load| load != giant);
        let mean = loads.iter().sum::<f64>() / loads.len() as f64;
        let allowed =
            if let kleave::Method::Balance(sizes) = &options.method { sizes.tolerance } else { None };
        assert_eq!(loads.len(), k - usize::from(giant > 1.0));
        assert!(loads.iter().all(|load| (load / mean - 1.0).abs() <= allowed.unwrap_or(0.01)), "{loads:?}");

        let data = Data::new(&values, 2).unwrap();
        let placed = found.model.predict(&data, Rule::Boundary).unwrap();
        let across = placed.iter().zip(&found.labels).filter(|(a, b)| a != b).count();
        assert!(
            across as u64 == found.off_boundary && across <= rows / 25,
            "{across}, {}",
            found.off_boundary
        );
        for (group, centre) in found.model.centres().chunks(2).enumerate() {
            let members = (0..rows).filter(|&row| found.labels[row] as usize == group);
            let moment: f64 = members.map(|row| weights[row] * values[2 * row]).sum();
            assert!((moment / found.model.groups()[group].weight - centre[0]).abs() < 1e-9);
        }

        let backwards: Vec<_> = values.chunks(2).rev().flatten().copied().collect();
        weights.reverse();
        let parts = backwards.chunks(2 * 170).zip(weights.chunks(170)).enumerate().map(
            |(index, (values, weights))| {
                Worker::new(&Data::new(values, 2)?.with_weights(weights)?, Metric::Euclidean, index)
            },
        );
        let mut workers = Workers(parts.collect::<Result<_, _>>().unwrap());
        let remote = options.check().unwrap().fit_remote(&mut workers, &()).unwrap();
        let labels = workers.0.iter_mut().flat_map(|worker| worker.labels(&remote.labelling).unwrap());
        assert_eq!(remote.model, found.model);
        assert_eq!(
            super::loads(&labels.collect::<Vec<_>>(), &weights, k)
                .into_iter()
                .filter(|&load| load != giant)
                .collect::<Vec<_>>(),
            loads
        );
    }
}

#[test]
fn equal_weights_give_the_groups_of_none() {
    let (values, _) = sites(301);
    for options in [Options::balance(7), tolerant(7, 0.1)] {
        let plain = options.clone().fit(&Data::new(&values, 2).unwrap()).unwrap();
        assert_eq!(fit(options, &values, &[0.3; 301]).unwrap().labels, plain.labels);
    }
}

#[test]
fn limits_that_cannot_be_met_say_why() {
    let refusal = |options, weights: &[f64]| fit(options, &[0.0, 1.0, 2.0, 3.0], weights).unwrap_err();
    let lopsided = [9.0, 1.0, 1.0, 1.0];
    assert_eq!(refusal(within(2, 0.0, 8.0), &lopsided), Error::HeavyRow { weight: 9.0, max: 8.0 });
    assert_eq!(
        refusal(tolerant(3, 0.5), &lopsided),
        Error::HeavyShare { weight: 9.0, max: 6.0, k_possible: 2 }
    );
    assert_eq!(
        refusal(within(2, 4.0, 20.0), &lopsided),
        Error::Starved { weight: 9.0, rest: 3.0, required: 4.0 }
    );
    assert_eq!(
        refusal(within(2, 0.0, 5.0), &[3.0, 3.0, 3.0, 2.0]),
        Error::NoRoom { total: 11.0, room: 10.0, missing: 1.0 }
    );
    let unsolved = refusal(within(2, 0.0, 7.5), &[4.0, 4.0, 4.0, 3.0]);
    let Error::Impossible(nearest) = &unsolved else { panic!("{unsolved}") };
    assert_eq!(
        (nearest.violations.len(), nearest.violations[0].value, nearest.violations[0].limit),
        (1, 8.0, 7.5)
    );
    assert!(unsolved.to_string().contains("within 6.67% of their mean"));
}

#[test]
fn decimal_weights_fill_a_limit_exactly() {
    let found = fit(within(2, 0.3, 0.3), &[0.0, 1.0, 2.0], &[0.1, 0.3, 0.2]).unwrap();
    assert_eq!(found.labels, [1, 0, 1]);
}

#[test]
fn a_limit_alone_takes_as_many_groups_as_whole_rows_need() {
    let weights: Vec<_> = (0..30).map(|row| 6.0 + f64::from(row % 2)).collect();
    let options = Options { k: None, ..within(1, 0.0, 10.0) };
    assert_eq!(fit(options, &floats(0..30), &weights).unwrap().model.k(), 30);
}

#[test]
fn a_refined_tree_keeps_its_limit_on_weight() {
    let (values, weights) = sites(400);
    let tree = |refine| Options::new(Bisect { max_size: Some(520.0), refine, ..Bisect::default() });
    let [plain, refined] = [false, true].map(|refine| fit(tree(refine), &values, &weights).unwrap());
    assert!(
        loads(&refined.labels, &weights, plain.model.k()).iter().all(|load| (1.0..=520.0).contains(load))
    );
    assert!(refined.model.sse() < plain.model.sse());
}

#[test]
fn a_heavy_row_takes_the_nearest_fixed_centre() {
    let found = fit(
        fixed(&[20.0, 0.0, 9.0], Balance::default()),
        &[1.0, 2.0, 10.0, 11.0, 19.0],
        &[1.0, 1.0, 50.0, 1.0, 1.0],
    );
    let found = found.unwrap();
    assert_eq!((found.labels, found.model.centres()), (vec![1, 1, 2, 0, 0], vec![20.0, 0.0, 9.0]));
}
