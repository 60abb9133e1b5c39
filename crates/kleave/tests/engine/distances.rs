//! Sums of distances, centres that are rows, distances along links and tables of costs.

use std::assert_matches;

use kleave::{
    Balance, Clash, Constraint, Data, Error, Fit, Init, Load, LoadLimit, Metric, Model, Moves, Objective,
    Options, Route, Rule,
};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const ROUTES: [Route; 3] = [Route::Straight, Route::Links, Route::Costs];
const OBJECTIVES: [Objective; 2] = [Objective::Distance, Objective::Squared];

/// Rows on a small grid, so full of ties, with links and an asymmetric table that has gaps.
struct Town {
    rows: usize,
    points: Vec<f64>,
    links: Vec<[u32; 2]>,
    lengths: Vec<f64>,
    costs: Vec<f64>,
    paths: Vec<f64>,
}

impl Town {
    fn new(rows: usize, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut below = |bound: usize| random.next_u32() % bound as u32;
        let points: Vec<_> = (0..2 * rows).map(|_| f64::from(below(20))).collect();
        let links: Vec<_> =
            (1..rows).chain(1..rows).map(|row| [row as u32, row as u32 - 1 - below(row.min(9))]).collect();
        let lengths: Vec<_> = links.iter().map(|_| f64::from(below(6))).collect();
        let mut paths = vec![f64::INFINITY; rows * rows];
        (0..rows).for_each(|row| paths[row * rows + row] = 0.0);
        for (&[a, b], &length) in links.iter().zip(&lengths) {
            for pair in [a as usize * rows + b as usize, b as usize * rows + a as usize] {
                paths[pair] = paths[pair].min(length);
            }
        }
        for via in 0..rows {
            for pair in 0..rows * rows {
                paths[pair] =
                    paths[pair].min(paths[pair / rows * rows + via] + paths[via * rows + pair % rows]);
            }
        }
        let mut town = Self { rows, points, links, lengths, costs: Vec::new(), paths };
        let cost = |pair: usize| match below(25) {
            _ if pair / rows == pair % rows => 0.0,
            0 => f64::INFINITY,
            detour => {
                town.distance(Route::Straight, pair / rows, pair % rows).round() + f64::from(detour % 4)
            }
        };
        town.costs = (0..rows * rows).map(cost).collect();
        town
    }

    fn data(&self) -> Data<'_> {
        let data = Data::new(&self.points, 2).unwrap().with_links(&self.links).unwrap();
        data.with_link_lengths(&self.lengths).unwrap().with_costs(&self.costs, self.rows).unwrap()
    }

    fn point(&self, row: usize) -> [f64; 2] {
        [self.points[2 * row], self.points[2 * row + 1]]
    }

    fn distance(&self, route: Route, row: usize, centre: usize) -> f64 {
        let ([x, y], [to_x, to_y]) = (self.point(row), self.point(centre));
        match route {
            Route::Straight => (x - to_x).hypot(y - to_y),
            Route::Links => self.paths[row * self.rows + centre],
            Route::Costs => self.costs[row * self.rows + centre],
        }
    }

    fn cost(&self, options: &Options, row: usize, centre: usize) -> f64 {
        self.distance(options.route, row, centre).powi(if options.summed() == Objective::Squared {
            2
        } else {
            1
        })
    }

    /// The cost of a fit from its labels and centres alone, having checked all that it says of itself.
    fn audit(&self, data: &Data, fit: &Fit) -> f64 {
        let (options, centres) = (fit.model.options(), fit.model.centre_rows().unwrap());
        for (group, &row) in centres.iter().enumerate() {
            assert_eq!(
                (fit.labels[row], fit.model.centre(group)),
                (group as u32, self.point(row).to_vec()),
                "{options:?}"
            );
        }
        let served = || (0..self.rows).filter_map(|row| Some((row, *centres.get(fit.labels[row] as usize)?)));
        let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
        let cost = served().map(|(row, centre)| weight(row) * self.cost(options, row, centre)).sum();
        let radius =
            served().map(|(row, centre)| self.distance(options.route, row, centre)).fold(0.0, f64::max);
        assert!(radius <= options.method.max_radius().unwrap_or(f64::MAX), "{options:?}");
        let found = fit.model.evaluate(data, &fit.labels).unwrap();
        assert_eq!(found.violations, [], "{options:?}");
        assert_close(found.cost, cost);
        assert_close(found.groups.iter().filter_map(|group| group.radius).fold(0.0, f64::max), radius);
        assert_eq!(Model::from_json(fit.model.to_json().as_bytes()).unwrap(), fit.model);
        cost
    }
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-8 * expected.abs(), "{found} is not {expected}");
}

fn kinds(options: Options) -> impl Iterator<Item = Options> {
    let kinds = ROUTES.into_iter().flat_map(|route| OBJECTIVES.map(|objective| (route, objective)));
    kinds.map(move |(route, objective)| options.clone().route(route).objective(objective))
}

fn fixed(balance: Balance, centres: Vec<f64>) -> Options {
    Options::new(balance.fixed_centres(true)).init(Init::Centres(centres))
}

/// An assignment of given sizes solves its linear program just if no cycle of moves lowers its cost.
#[test]
fn fixed_centres_get_the_optimal_assignment() {
    for (seed, k) in [3, 9, 40].into_iter().enumerate() {
        let town = Town::new(k * 4 + 12 / k * k, seed as u64);
        let mut centres = Vec::from_iter(0..town.rows as u32);
        centres.retain(|&row| (0..row).all(|other| town.point(other as usize) != town.point(row as usize)));
        let centres: Vec<_> = centres.iter().copied().step_by(centres.len() / k).take(k).collect();
        let places = centres.iter().flat_map(|&row| town.point(row as usize)).collect();
        for options in kinds(fixed(Balance::default(), places)) {
            let data = town.data().with_centre_rows(&centres);
            let fit = options.clone().fit(&data).unwrap();
            assert!(fit.model.groups().iter().all(|group| group.size as usize == town.rows / k));
            let cost = |row: usize, group: usize| town.cost(&options, row, centres[group] as usize);
            let own = |row: usize| fit.labels[row] as usize;
            assert_close(
                fit.model.evaluate(&data, &fit.labels).unwrap().cost,
                (0..town.rows).map(|row| cost(row, own(row))).sum(),
            );
            let mut gains = vec![0.0f64; k];
            let mut relax = || {
                let before = gains.clone();
                for (row, to) in (0..town.rows).flat_map(|row| (0..k).map(move |to| (row, to))) {
                    gains[to] = gains[to].min(gains[own(row)] + cost(row, to) - cost(row, own(row)) + 1e-7);
                }
                gains == before
            };
            assert!((0..=k).any(|_| relax()), "k = {k}, {options:?}");
            // The boundaries give each row a group that is as good as its own, at their prices.
            let priced = |row: usize, group: usize| cost(row, group) + fit.model.prices()[group];
            for (row, label) in fit.model.predict(&data, Rule::Boundary).unwrap().into_iter().enumerate() {
                assert!(
                    (0..k).all(|other| priced(row, label as usize) <= priced(row, other) + 1e-6),
                    "{options:?}"
                );
            }
        }
    }
}

#[test]
fn a_few_rows_get_the_best_plan_of_all() {
    for seed in 0..6 {
        let town = Town::new(8, seed);
        for options in kinds(Options::new(Balance::default().max_size(5.0)).k(2).row_centres(true)) {
            let of_group = |set: u32| {
                let rows = || (0..8).filter(move |row| set >> row & 1 == 1);
                rows()
                    .map(|centre| rows().map(|row| town.cost(&options, row, centre)).sum())
                    .fold(f64::INFINITY, f64::min)
            };
            let sets = (0..256u32).filter(|set| (3..=5).contains(&set.count_ones()));
            let best = sets.map(|set| of_group(set) + of_group(!set)).fold(f64::INFINITY, f64::min);
            assert_close(town.audit(&town.data(), &options.clone().fit(&town.data()).unwrap()), best);
        }
    }
}

#[test]
fn medoids_without_limits_are_the_best_three() {
    let town = Town::new(36, 7);
    for options in kinds(Options::kmeans(3).row_centres(true)) {
        let triples = (0..36).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])));
        let nearest = |row, centres: [usize; 3]| {
            centres.map(|centre| town.cost(&options, row, centre)).into_iter().fold(f64::INFINITY, f64::min)
        };
        let best = triples
            .map(|centres| (0..36).map(|row| nearest(row, centres)).sum())
            .fold(f64::INFINITY, f64::min);
        assert_close(town.audit(&town.data(), &options.clone().fit(&town.data()).unwrap()), best);
    }
}

#[test]
fn a_large_group_finds_its_medoid_without_trying_every_row() {
    let town = Town::new(150, 3);
    for options in kinds(Options::kmeans(1).row_centres(true)).filter(|options| options.route != Route::Costs)
    {
        let costs = (0..150).map(|centre| (0..150).map(|row| town.cost(&options, row, centre)).sum());
        let best = costs.fold(f64::INFINITY, f64::min);
        assert!(
            town.audit(&town.data(), &options.clone().fit(&town.data()).unwrap()) <= 1.01 * best,
            "{options:?}"
        );
    }
}

#[test]
fn every_rule_holds_on_every_route() {
    let town = Town::new(48, 11);
    let codes = |code: fn(u32) -> Option<u32>| Vec::from_iter((0..48).map(code));
    let (pins, pairs) =
        (codes(|row| (row % 20 == 0).then_some(row / 20)), codes(|row| (row % 12 < 2).then_some(row / 12)));
    let (halves, earlier) = (codes(|row| Some(row / 24)), codes(|row| Some(row / 6)));
    let amounts = Vec::from_iter((0..48).map(|row| f64::from(row % 5)));
    let (loads, data, plain) = ([Load { name: "kg", values: &amounts }], town.data(), Balance::default);
    let cases = [
        (plain().tolerance(0.2), data.with_weights(&amounts).unwrap()),
        (plain().load(LoadLimit::new("kg").max(13.0)), data.with_loads(&loads).unwrap()),
        (plain().max_size(9.0).max_radius(9.0), data),
        (plain().tolerance(0.5).connected(true), data),
        (plain(), data.with_pins(&pins).unwrap()),
        (plain(), data.with_together(&pairs).unwrap()),
        (plain(), data.with_apart(&pairs).unwrap()),
        (plain(), data.with_within(&halves).unwrap()),
        (plain().max_size(5.0).leave_out(true), data),
        (plain().max_moves(Moves::Rows(9)), data.with_previous(&earlier).unwrap()),
    ];
    for (balance, data) in cases {
        for options in kinds(Options::new(balance).k(8).row_centres(true).tries(1)) {
            let fit = options.clone().fit(&data).unwrap_or_else(|error| panic!("{error} with {options:?}"));
            let adopted = options.check().unwrap().adopt(&data, &fit.labels).unwrap();
            assert_close(town.audit(&data, &adopted), town.audit(&data, &fit));
        }
    }
}

#[test]
fn a_radius_along_links_needs_no_positions() {
    let chain = Vec::from_iter((1..35).map(|node| [node - 1, node]));
    let data = Data::new(&[0.0; 35], 1).unwrap().with_links(&chain).unwrap();
    let fit = Options::new(Balance::default().max_radius(3.0)).route(Route::Links).fit(&data).unwrap();
    let mut centres = fit.model.centre_rows().unwrap().to_vec();
    centres.sort_unstable();
    assert_eq!(centres, [3, 10, 17, 24, 31]);

    let grown = [chain, vec![[35, 12]]].concat();
    let data = Data::new(&[0.0; 36], 1).unwrap().with_links(&grown).unwrap();
    assert_eq!(fit.model.predict(&data, Rule::Nearest).unwrap()[35], fit.labels[10]);
}

#[test]
fn threads_and_row_order_change_nothing() {
    let points =
        Vec::from_iter((0..120).map(|index| f64::from(index * index % 101) + f64::from(index) / 128.0));
    let reversed: Vec<_> = points.chunks(2).rev().flatten().copied().collect();
    let links = Vec::from_iter((0..120).map(|link| [link / 2, (link / 2 + 1 + link % 2 * 6) % 60]));
    let mirrored: Vec<_> = links.iter().map(|ends| ends.map(|end| 59 - end)).collect();
    for route in [Route::Straight, Route::Links] {
        let fit = |points: &[f64], links: &[[u32; 2]], threads| {
            let options = Options::balance(7).route(route).objective(Objective::Distance).threads(threads);
            options.fit(&Data::new(points, 2).unwrap().with_links(links).unwrap()).unwrap()
        };
        let (first, second) = (fit(&points, &links, 1), fit(&reversed, &mirrored, 3));
        assert!(first.labels.iter().eq(second.labels.iter().rev()));
        assert_eq!(first.model.centres(), second.model.centres());
    }
}

#[test]
fn a_depot_keeps_its_doorstep() {
    // The rows lie at the eastern depot and beyond it, and half of their weight must go west.
    let (places, weights) = ([0.0, 10.0, 0.0, 11.0, 0.0, 12.0, 0.0, 13.0], [1.0, 3.0, 2.0, 2.0]);
    let options = fixed(Balance::default(), vec![0.0, 0.0, 0.0, 10.0]).metric(Metric::Geographic);
    let data = Data::new(&places, 2).unwrap();
    let fit = options.clone().fit(&data).unwrap();
    assert_eq!(fit.labels, [1, 1, 0, 0]);
    assert_eq!(options.clone().fit(&data.with_weights(&weights).unwrap()).unwrap().labels[0], 1);
    let squared = options.objective(Objective::Squared).fit(&data).unwrap();
    assert_eq!(squared.labels, [0, 0, 1, 1]);
    for model in [fit.model, squared.model] {
        assert_eq!(Model::from_json(model.to_json().as_bytes()).unwrap(), model);
    }
}

#[test]
fn a_table_may_have_one_column_a_depot() {
    let (gap, zeros) = (f64::INFINITY, [0.0; 4]);
    let costs = [1.0, 2.0, 9.0, 1.0, gap, 9.0, 1.0, 5.0, 9.0, 7.0, 1.0, 9.0];
    let data = Data::new(&zeros, 1).unwrap().with_costs(&costs, 3).unwrap();
    let depots = Balance::default().max_size(2.0).optional_groups(true);
    let mut fit = fixed(depots, vec![0.0; 3]).k(2).route(Route::Costs).fit(&data).unwrap();
    assert_eq!((&fit.labels[..], fit.model.centre_rows()), (&[1, 0, 0, 1][..], Some(&[0, 1][..])));
    let barred = fit.model.evaluate(&data, &[0, 1, 0, 1]).unwrap().violations;
    assert_eq!((&barred[0].rule, &barred[0].rows[..]), (&Constraint::Reachable, &[1][..]));

    fit.model.set_method(Balance::default().max_size(3.0)).unwrap();
    let newcomers = Data::new(&zeros[..2], 1).unwrap().with_costs(&[1.0, 3.0, 1.0, 8.0], 2).unwrap();
    assert_eq!(fit.model.predict(&newcomers, Rule::Nearest).unwrap(), [0, 0]);
    assert_eq!(fit.model.place(&newcomers).unwrap(), [1, 0]);
}

#[test]
fn bad_costs_are_refused() {
    let fit = |costs: &[f64]| {
        let data = Data::new(&[0.0; 2], 1)?.with_costs(costs, costs.len() / 2)?;
        fixed(Balance::default(), vec![0.0; 2]).route(Route::Costs).fit(&data).map(|_| ())
    };
    assert_eq!(fit(&[1.0, 2.0, -1.0, 2.0]), Err(Error::BadCost { row: 1, column: 0, value: -1.0 }));
    assert_matches!(fit(&[1.0, f64::NAN, 1.0, 2.0]), Err(Error::BadCost { row: 0, column: 1, .. }));
    assert_matches!(fit(&[1.0; 6]), Err(Error::Length { found: 3, expected: 2, .. }));
    let lost = Error::Clash { cause: Clash::Unreachable, rows: vec![1], group: None };
    assert_eq!(fit(&[1.0, 2.0, f64::INFINITY, f64::INFINITY]), Err(lost));
    let linked = Data::new(&[0.0; 2], 1).unwrap().with_links(&[[0, 1]]).unwrap();
    assert_eq!(linked.with_link_lengths(&[-2.0]).err(), Some(Error::BadLength { link: 0, value: -2.0 }));
}
