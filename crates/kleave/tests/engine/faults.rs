//! Inputs on which rules once met in the wrong way, with their right results.

use std::assert_matches;

use kleave::remote::{Transport, Worker, merge};
use kleave::{
    Balance, Bisect, Bound, Clash, Data, Error, Init, Load, LoadLimit, Metric, Model, Monitor, Options, Rule,
};

fn line(values: &[f64]) -> Data<'_> {
    Data::new(values, 1).unwrap()
}

fn fixed(centres: &[f64], balance: Balance) -> Options {
    Options::new(balance.fixed_centres(true)).init(Init::Centres(centres.to_vec()))
}

#[test]
fn a_row_that_stands_alone_gets_its_group_back() {
    for heavy in [100.0, 1.5] {
        let values = [0.0, 1.0, 2.0, heavy];
        let fit =
            Options::balance(2).fit(&line(&values).with_weights(&[1.0, 1.0, 1.0, 50.0]).unwrap()).unwrap();
        let saved = Model::from_json(fit.model.to_json().as_bytes()).unwrap();
        assert_eq!(
            (saved.predict(&line(&values), Rule::Boundary).unwrap(), fit.off_boundary),
            (vec![0, 0, 0, 1], 0)
        );
    }
}

#[test]
fn light_rows_are_no_filler() {
    // Tight limits on a few heavy rows tempt a search to fill the gaps with light ones from anywhere.
    let spread = |index: usize, step: f64| (index as f64 * step).fract();
    let values: Vec<_> =
        (1..=240).flat_map(|row| [spread(row, 0.754_877_666), spread(row, 0.569_840_291)]).collect();
    let weights: Vec<_> = (1..=240)
        .map(|row| if row % 4 == 0 { 20.0 + 200.0 * spread(row, 0.618_033_989) } else { 0.5 })
        .collect();
    let data = Data::new(&values, 2).unwrap().with_weights(&weights).unwrap();
    let fit = Options::new(Balance::default().tolerance(0.03)).k(6).fit(&data).unwrap();
    let distances = fit.model.transform(&data).unwrap();
    for (row, distances) in distances.chunks(6).enumerate().filter(|(row, _)| weights[*row] < 1.0) {
        let score = |group: usize| distances[group].powi(2) + fit.model.prices()[group];
        let nearer = (0..6).filter(|&group| score(group) < score(fit.labels[row] as usize)).count();
        assert!(nearer <= 1, "row {row} passes {nearer} cells");
    }
}

#[test]
fn rows_of_no_weight_count_as_rows() {
    let fit = Options::balance(2).fit(&line(&[0.0, 1.0, 2.0]).with_weights(&[0.0, 0.0, 1.0]).unwrap());
    assert_eq!(fit.unwrap().labels, [0, 0, 1]);
    let sizes = Options::new(Balance::default().max_size(vec![10.0, 1.0]));
    let fit = sizes.fit(&line(&[0.0, 1.0, 2.0, 3.0]).with_weights(&[2.0, 2.0, 2.0, 0.0]).unwrap());
    assert_eq!(fit.unwrap().labels, [0, 0, 0, 1]);
}

#[test]
fn options_are_checked_alike_for_every_caller() {
    assert!(Options::new(Balance::default().tolerance(5.0)).k(2).check().unwrap_err().is_usage());
    let none = Options::new(Balance::default().max_size(Bound::Each(vec![None, None])));
    assert_eq!(none.fit(&line(&[0.0, 1.0, 2.0, 100.0])).unwrap().labels, [0, 0, 1, 1]);
}

#[test]
fn newcomers_with_weights_cannot_join_a_plan_that_counts_rows() {
    let mut model = Options::balance(2).fit(&line(&[0.0, 1.0])).unwrap().model;
    assert_matches!(model.place(&line(&[0.5]).with_weights(&[7.0]).unwrap()), Err(Error::Conflict { .. }));
}

#[test]
fn the_textbook_rules_have_no_limit_on_iterations_unless_one_is_set() {
    let options = Options::new(Balance::default().textbook(true)).k(2);
    assert_eq!(options.max_iter, Options::NO_LIMIT);
    let saved = options.max_iter(300).fit(&line(&[0.0, 1.0])).unwrap().model.to_json();
    assert_eq!(Model::from_json(saved.as_bytes()).unwrap().options().max_iter, 300);
}

#[test]
fn a_model_whose_squares_overflow_loads() {
    let options = Options::new(Bisect::default().textbook(true)).k(2);
    let model = options.fit(&line(&[1e200, 2e200, -1.7e308, 1.7e308])).unwrap().model;
    assert_eq!(model.sse(), f64::INFINITY);
    assert_eq!(Model::from_json(model.to_json().as_bytes()).unwrap(), model);
}

struct Workers(Vec<Worker>, fn(&mut Vec<u8>));

impl Transport for Workers {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, Error> {
        let mut request = request.to_vec();
        self.1(&mut request);
        merge(&self.0.iter_mut().map(|worker| worker.answer(&request)).collect::<Result<Vec<_>, _>>()?)
    }
}

#[test]
fn workers_that_do_not_belong_together_are_refused() {
    let (rows, flat) = (Data::new(&[0.0, 1.0, 2.0, 3.0], 2).unwrap(), Metric::Euclidean);
    let fit = |second: (Metric, usize), alter| {
        let workers = [(flat, 0), second].map(|(metric, index)| Worker::new(&rows, metric, index).unwrap());
        Options::kmeans(2)
            .check()
            .unwrap()
            .fit_remote(&mut Workers(workers.into(), alter), &())
            .map(|fit| fit.model.k())
    };
    assert_eq!(fit((flat, 1), |_| {}), Ok(2));
    let cause = |refusal: Result<usize, Error>| refusal.unwrap_err().to_string();
    assert!(cause(fit((Metric::Geographic, 1), |_| {})).contains("another metric"));
    assert!(cause(fit((flat, 0), |_| {})).contains("worker 0 follows worker 0"));
    assert!(cause(fit((flat, 1), |request| request[1] = b'9')).contains("different releases"));
}

#[test]
fn placing_rows_can_be_cancelled() {
    struct Cancelled;
    impl Monitor for Cancelled {
        fn cancelled(&self) -> bool {
            true
        }
    }
    let (rows, mut model) = (line(&[0.0, 1.0]), Options::balance(2).fit(&line(&[0.0, 1.0])).unwrap().model);
    assert_eq!(model.predict_watched(&rows, Rule::Boundary, &Cancelled), Err(Error::Cancelled));
    assert_eq!(model.place_watched(&rows, &Cancelled), Err(Error::Cancelled));
}

#[test]
fn each_clash_names_its_cause_and_its_rows() {
    let rows = line(&[0.0, 1.0, 2.0, 50.0]);
    let clash = |options: Options, data: Result<Data, Error>| match options.fit(&data.unwrap()) {
        Err(Error::Clash { cause, rows, .. }) => (cause, rows),
        other => panic!("{other:?}"),
    };
    let (pair, three) = ([Some(7), None, Some(7), None], [Some(0), Some(0), None, Some(0)]);
    let (pins, classes) = ([Some(0), None, Some(1), None], [0, 1, 2, 2].map(Some));
    let two = || Options::balance(2);
    assert_eq!(
        clash(two(), rows.with_together(&pair).and_then(|rows| rows.with_pins(&pins))),
        (Clash::TogetherPins, vec![0, 2])
    );
    assert_eq!(clash(two(), rows.with_apart(&three)), (Clash::ApartGroups { rows: 3, k: 2 }, vec![0, 1, 3]));
    assert_eq!(clash(two(), rows.with_within(&classes)), (Clash::WithinGroups { values: 3, k: 2 }, vec![]));
    let near = fixed(&[0.0, 2.0], Balance::default().max_radius(5.0));
    assert_eq!(clash(near, Ok(rows)), (Clash::OutOfReach { distance: 48.0, max: 5.0 }, vec![3]));
    let loads = [Load { name: "kg", values: &[4.0, 1.0, 4.0, 1.0] }];
    let vans = |max: f64| Options::new(Balance::default().load(LoadLimit::new("kg").max(max))).k(3);
    let overload = Clash::Overload { load: "kg".into(), total: 8.0, max: 6.0 };
    assert_eq!(
        clash(vans(6.0), rows.with_loads(&loads).and_then(|rows| rows.with_together(&pair))),
        (overload, vec![0, 2])
    );
    let refusal = vans(3.5).fit(&rows.with_loads(&loads).unwrap()).unwrap_err().to_string();
    assert!(refusal.starts_with("kg: a row of size 4 does not fit in a group of at most 3.5"), "{refusal}");
}

#[test]
fn groups_that_share_a_depot_divide_its_rows_into_compact_parts() {
    let values: Vec<_> = (0..400).flat_map(|cell| [cell / 20, cell % 20]).map(f64::from).collect();
    let data = Data::new(&values, 2).unwrap();
    let fit = fixed(&[3.0, 3.0].repeat(4), Balance::default()).fit(&data).unwrap();
    assert_eq!(fit.model.centres(), [3.0, 3.0].repeat(4));
    assert_eq!(fit.model.predict(&data, Rule::Boundary).unwrap(), fit.labels);
    let about_means = Options::balance(4).check().unwrap().adopt(&data, &fit.labels).unwrap().model.sse();
    assert!(about_means < 1.02 * Options::balance(4).fit(&data).unwrap().model.sse());
}

#[test]
fn the_best_of_the_listed_groups_are_used() {
    let values = [0.0, 1.0, 2.0, 20.0, 21.0, 22.0, 23.0];
    let depots = fixed(
        &[10.0, 21.0, 50.0, 1.0, 22.0],
        Balance::default().max_size(vec![9.0, 4.0, 9.0, 3.0, 2.0]).optional_groups(true),
    );
    let listed = |options: Options| options.fit(&line(&values)).unwrap().model.listed().unwrap().to_vec();
    assert_eq!((listed(depots.clone().k(2)), listed(depots)), (vec![1, 3], vec![0]));
}

#[test]
fn a_radius_takes_the_fewest_groups() {
    // Greedy cover would take the middle first, and need three.
    let values: Vec<_> =
        (0..=60).map(f64::from).chain((0..200).map(|row| 28.0 + f64::from(row) / 50.0)).collect();
    assert_eq!(Options::new(Balance::default().max_radius(15.0)).fit(&line(&values)).unwrap().model.k(), 2);
}

#[test]
fn newcomers_keep_the_loads_and_classes_of_a_plan() {
    let (loads, days) = ([Load { name: "kg", values: &[4.0, 1.0, 1.0] }], [0, 0, 1].map(Some));
    let vans = fixed(&[0.0, 10.0, 1.0], Balance::default().load(LoadLimit::new("kg").max(5.0)));
    let fit =
        vans.fit(&line(&[0.0, 10.0, 1.0]).with_loads(&loads).unwrap().with_within(&days).unwrap()).unwrap();
    let mut model = Model::from_json(fit.model.to_json().as_bytes()).unwrap();
    let (loads, days) = ([Load { name: "kg", values: &[2.0, 2.0] }], [0, 1].map(Some));
    let new = line(&[0.0, 10.0]).with_loads(&loads).unwrap().with_within(&days).unwrap();
    assert_eq!(model.predict(&new, Rule::Boundary).unwrap(), [0, 2]);
    assert_eq!((model.place(&new).unwrap(), &model.loads()[0].totals), (vec![1, 2], &vec![4.0, 3.0, 3.0]));
}
