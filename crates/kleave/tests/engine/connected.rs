//! Connected fits, held to a plain flood fill and to exhaustive search.

use std::assert_matches;

use kleave::{
    Balance, Bisect, Bound, Cohesion, Data, Error, Fit, Init, Method, Metric, Model, NO_GROUP, Options,
    position_by_links,
};

use crate::inputs::Dice;

/// Points in a plane, with links.
#[derive(Clone, Debug)]
struct Net {
    points: Vec<f64>,
    links: Vec<[u32; 2]>,
    weights: Option<Vec<f64>>,
}

impl Net {
    /// A tree that favours near nodes, and `extra` links anywhere, repeats and self-links among them.
    fn random(random: &mut Dice, nodes: usize, side: usize, extra: usize) -> Self {
        let points: Vec<f64> = (0..2 * nodes).map(|_| random.below(side) as f64).collect();
        let gap = |a: usize, b: usize| {
            (points[2 * a] - points[2 * b]).abs() + (points[2 * a + 1] - points[2 * b + 1]).abs()
        };
        let parent =
            |node: usize| (0..node).min_by(|&a, &b| gap(a, node).total_cmp(&gap(b, node))).unwrap() as u32;
        let mut links: Vec<_> = (1..nodes).map(|node| [node as u32, parent(node)]).collect();
        links.extend((0..extra).map(|_| [0; 2].map(|_| random.below(nodes) as u32)));
        Self { points, links, weights: None }
    }

    /// A grid with a wall down its middle, open only in the first two rows.
    fn walled(side: u32) -> Self {
        let points = (0..side * side).flat_map(|node| [node % side, node / side].map(f64::from)).collect();
        let across = (0..side * side)
            .filter(|node| node % side > 0 && (node % side != side / 2 + 1 || node / side < 2));
        let links =
            across.map(|node| [node - 1, node]).chain((side..side * side).map(|node| [node - side, node]));
        Self { points, links: links.collect(), weights: None }
    }

    fn line(xs: &[f64], links: &[[u32; 2]]) -> Self {
        Self { points: xs.iter().flat_map(|&x| [x, 0.0]).collect(), links: links.to_vec(), weights: None }
    }

    fn len(&self) -> usize {
        self.points.len() / 2
    }

    fn data(&self) -> Data<'_> {
        let data = Data::new(&self.points, 2).unwrap().with_links(&self.links).unwrap();
        self.weights.as_ref().map_or(data, |weights| data.with_weights(weights).unwrap())
    }

    /// The pieces of all groups together, by spreading the least node number until nothing changes.
    fn pieces(&self, labels: &[u32]) -> usize {
        let mut least: Vec<usize> = (0..self.len()).collect();
        loop {
            let before = least.clone();
            for [a, b] in self
                .links
                .iter()
                .map(|link| link.map(|end| end as usize))
                .filter(|&[a, b]| labels[a] == labels[b])
            {
                least[a] = least[a].min(least[b]);
                least[b] = least[a];
            }
            if least == before {
                return (0..self.len()).filter(|&node| least[node] == node).count();
            }
        }
    }

    /// Fits, and checks that every group is there and in one piece.
    #[track_caller]
    fn fit(&self, options: Options) -> Result<Fit, Error> {
        let fit = options.fit(&self.data())?;
        assert!(fit.model.groups().iter().all(|group| group.size > 0), "{self:?}");
        assert_eq!(self.pieces(&fit.labels), fit.model.k(), "{self:?}");
        assert_eq!(Model::from_json(fit.model.to_json().as_bytes()).unwrap().centres(), fit.model.centres());
        Ok(fit)
    }
}

fn options(method: impl Into<Method>, k: impl Into<Option<usize>>) -> Options {
    Options { k: k.into(), tries: Some(1), ..Options::new(method) }
}

fn bisect() -> Bisect {
    Bisect { connected: true, ..Bisect::default() }
}

fn refined() -> Bisect {
    Bisect { refine: true, ..bisect() }
}

fn balance() -> Balance {
    Balance { connected: true, ..Balance::default() }
}

fn sizes(fit: &Fit) -> Vec<u64> {
    let mut sizes: Vec<_> = fit.model.groups().iter().map(|group| group.size).collect();
    sizes.sort_unstable();
    sizes
}

#[test]
fn every_level_of_the_tree_holds_together_and_refining_only_helps() {
    let mut random = Dice::new(1);
    for case in (0..60).step_by(5).chain(1..4) {
        let mut net = Net::random(&mut random, 8 + case, [3, 8, 1000][case % 3], case % 7);
        net.weights = (case % 4 == 0).then(|| (0..net.len()).map(|node| (node % 4) as f64 * 0.7).collect());
        let k = 1 + random.below(7);
        let fit = net.fit(options(bisect(), k)).unwrap();
        for level in 1..=fit.model.k() {
            let parents = fit.model.cut(level).unwrap().1;
            let labels: Vec<_> = fit.labels.iter().map(|&label| parents[label as usize]).collect();
            assert_eq!(net.pieces(&labels), level);
        }
        assert!(net.fit(options(refined(), k)).unwrap().model.sse() <= fit.model.sse() * (1.0 + 1e-12));
        assert_eq!(net.fit(options(balance(), k.min(5))).unwrap().model.k(), k.min(5));
    }
}

#[test]
fn tiny_networks_reach_the_optimum() {
    let mut random = Dice::new(2);
    for case in 0..25 {
        let net = Net::random(&mut random, 8, 20, case % 5);
        let (mut free, mut even) = (f64::INFINITY, (usize::MAX, f64::INFINITY));
        for code in 0..3u32.pow(7) {
            let labels: Vec<u32> = (0..8).map(|node| code / 3u32.pow(node) % 3).collect();
            let groups =
                [0, 1, 2].map(|group| (0..8).filter(|&node| labels[node] == group).collect::<Vec<_>>());
            if groups.iter().any(Vec::is_empty) || net.pieces(&labels) != 3 {
                continue;
            }
            let error = |nodes: &Vec<usize>, axis: usize| {
                let values = nodes.iter().map(|node| net.points[2 * node + axis]);
                values.clone().map(|x| x * x).sum::<f64>() - values.sum::<f64>().powi(2) / nodes.len() as f64
            };
            let sse: f64 = groups.iter().map(|nodes| error(nodes, 0) + error(nodes, 1)).sum();
            let sizes = groups.map(|nodes| nodes.len());
            let spread = sizes.iter().max().unwrap() - sizes.iter().min().unwrap();
            free = free.min(sse);
            even = if (spread, sse) < even { (spread, sse) } else { even };
        }
        assert!((net.fit(options(refined(), 3)).unwrap().model.sse() - free).abs() < 1e-9, "{net:?}");
        let fit = net.fit(options(balance(), 3)).unwrap();
        assert_eq!((sizes(&fit)[2] - sizes(&fit)[0]) as usize, even.0, "{net:?}");
        assert!(even.0 > 1 || (fit.model.sse() - even.1).abs() < 1e-9, "{net:?}");
    }
}

#[test]
fn a_large_network_with_a_wall_gets_equal_compact_groups() {
    let net = Net::walled(60);
    let fit = net.fit(options(balance(), 9)).unwrap();
    assert_eq!(sizes(&fit), [400; 9]);
    let free = Options::balance(9).fit(&net.data()).unwrap();
    assert!(net.pieces(&free.labels) > 9 && fit.model.sse() < 1.3 * free.model.sse());
    let free = Options::bisect(9).fit(&net.data()).unwrap();
    assert!(net.fit(options(bisect(), 9)).unwrap().model.sse() < 1.15 * free.model.sse());
}

#[test]
fn threads_and_the_order_of_rows_and_links_change_nothing() {
    let mut random = Dice::new(3);
    for net in [Net::walled(48), Net::random(&mut random, 150, 1 << 30, 20)] {
        let mut places: Vec<u32> = (0..net.len() as u32).collect();
        (1..places.len()).for_each(|last| places.swap(last, random.below(last + 1)));
        let mut shuffled = net.clone();
        for (node, &place) in places.iter().enumerate() {
            shuffled.points[2 * place as usize..][..2].copy_from_slice(&net.points[2 * node..][..2]);
        }
        let reversed = net.links.iter().rev().map(|&[a, b]| [b, a]);
        shuffled.links =
            reversed.chain([net.links[0], [5, 5]]).map(|link| link.map(|end| places[end as usize])).collect();
        for method in [Method::from(bisect()), refined().into(), balance().into()] {
            let with =
                |threads| Options { threads: Some(threads), tries: Some(2), ..options(method.clone(), 5) };
            let (first, second) = (net.fit(with(1)).unwrap(), shuffled.fit(with(8)).unwrap());
            assert_eq!(first.model.to_json(), second.model.to_json());
            assert!(
                first
                    .labels
                    .iter()
                    .zip(&places)
                    .all(|(&label, &place)| second.labels[place as usize] == label)
            );
        }
    }
}

#[test]
fn bisect_keeps_its_limits_through_refining() {
    let net = Net::random(&mut Dice::new(4), 120, 1000, 15);
    for plain in [bisect(), refined()] {
        let limited = Bisect { max_size: Some(25.0), max_radius: Some(220.0), ..plain };
        let fit = net.fit(options(limited.clone(), None)).unwrap();
        assert!(fit.model.groups().iter().all(|group| group.size <= 25 && group.radius <= Some(220.0)));
        assert_matches!(net.fit(options(limited, 2)), Err(Error::LimitsNeedMore { k: 2, .. }));
    }
}

#[test]
fn a_hub_makes_sizes_uneven_and_stated_limits_fail_with_the_spread() {
    let star = Net::line(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0], &[[0, 1], [0, 2], [0, 3], [0, 4], [0, 5]]);
    assert_eq!(sizes(&star.fit(options(balance(), 3)).unwrap()), [1, 1, 4]);
    let at_most_two = Balance { max_size: Some(2.0.into()), ..balance() };
    let message = star.fit(options(at_most_two.clone(), 3)).unwrap_err().to_string();
    assert!(message.contains("nearest plan") && message.contains("sizes from 1 to 4"), "{message}");
    assert_eq!(sizes(&star.fit(options(at_most_two, None)).unwrap()), [1, 1, 1, 1, 2]);
}

#[test]
fn a_network_in_pieces_needs_a_group_for_each() {
    let net = Net::line(&[0.0, 2.0, 4.0, 6.0, 1.0, 3.0, 5.0], &[[0, 1], [1, 2], [2, 3], [4, 5]]);
    for method in [Method::from(bisect()), refined().into(), balance().into()] {
        assert_eq!(net.fit(options(method.clone(), 2)), Err(Error::TooManyPieces { pieces: 3, k: 2 }));
        assert_eq!(sizes(&net.fit(options(method.clone(), 3)).unwrap()), [1, 2, 4]);
        assert_eq!(sizes(&net.fit(options(method, 4)).unwrap()), [1, 2, 2, 2]);
    }
}

#[test]
fn weights_are_shared_out_evenly_beside_a_heavy_node() {
    let mut net = Net::walled(14);
    let mut weights: Vec<f64> = (0..net.len()).map(|node| 1.0 + (node * 7 % 10) as f64 / 4.0).collect();
    let share = (weights.iter().sum::<f64>() - weights[100]) / 4.0;
    weights[100] = 1000.0;
    net.weights = Some(weights);
    let fit = net.fit(options(balance(), 5)).unwrap();
    let is_fair = |weight: f64| weight == 1000.0 || (weight - share).abs() < 3.25;
    assert!(fit.model.groups().iter().all(|group| is_fair(group.weight)), "{:?}", fit.model.groups());
}

#[test]
fn given_groups_keep_their_order_centres_and_limits() {
    let net = Net::line(&[0.0, 9.0, 1.0, 2.0, 8.0], &[[0, 1], [1, 2], [2, 3], [3, 4]]);
    let limits =
        Balance { max_size: Some(Bound::Each(vec![Some(2.0), Some(3.0)])), fixed_centres: true, ..balance() };
    let fit =
        net.fit(Options { init: Init::Centres(vec![9.0, 0.0, 0.0, 0.0]), ..options(limits, None) }).unwrap();
    assert_eq!((fit.labels, fit.model.centres()), (vec![1, 1, 1, 0, 0], vec![9.0, 0.0, 0.0, 0.0]));
}

#[test]
fn identical_points_are_balanced_but_not_bisected() {
    let net = Net::line(&[7.0; 4], &[[0, 1], [1, 2], [2, 3]]);
    assert_eq!(sizes(&net.fit(options(balance(), 2)).unwrap()), [2, 2]);
    assert_eq!(net.fit(options(refined(), 2)).unwrap().model.k(), 1);
    assert!(options(bisect(), 1).fit(&Data::new(&[0.0; 3], 3).unwrap()).unwrap_err().is_usage());
}

#[test]
fn cohesion_matches_a_flood_fill_and_counts_each_link_once() {
    let mut random = Dice::new(5);
    for _ in 0..200 {
        let net = Net::random(&mut random, 12, 5, 8);
        let labels: Vec<u32> = (0..12).map(|_| random.below(3) as u32).collect();
        let cut = net.links.iter().filter(|&&[a, b]| labels[a as usize] != labels[b as usize]);
        let cut: std::collections::BTreeSet<_> = cut.map(|&[a, b]| [a.min(b), a.max(b)]).collect();
        let border: std::collections::BTreeSet<_> = cut.iter().flatten().collect();
        let found = Cohesion::measure(&net.data(), &labels, 3).unwrap();
        let totals = [found.pieces.iter().sum(), found.cut_links, found.border_nodes.iter().sum()];
        assert_eq!(totals, [net.pieces(&labels), cut.len(), border.len()].map(|count| count as u64));
    }
}

#[test]
fn positions_spread_along_links_and_across_the_date_line() {
    let nan = f64::NAN;
    let mut places = [0.0, 179.0, nan, nan, 0.0, -179.0, nan, nan, nan, nan];
    assert_eq!(
        position_by_links(&mut places, 2, &[[3, 1], [0, 1], [1, 2], [1, 0]], Metric::Geographic),
        Ok(2)
    );
    assert_eq!(places[2..8], [0.0, 180.0, 0.0, -179.0, 0.0, 180.0]);
    assert!(places[8].is_nan());
}

#[test]
fn an_open_number_of_groups_grows_until_the_links_allow_a_plan() {
    let mut path = Net::line(&[0.0, 1.0, 2.0], &[[0, 1], [1, 2]]);
    path.weights = Some(vec![3.0, 2.0, 3.0]);
    assert_eq!(sizes(&path.fit(options(balance().max_size(4.0), None)).unwrap()), [1, 1, 1]);
    let star = Net::line(&[0.0, 1.0, 2.0, 3.0], &[[0, 1], [0, 2], [0, 3]]);
    assert_eq!(sizes(&star.fit(options(balance().min_size(1.0).max_size(2.0), None)).unwrap()), [1, 1, 2]);
}

#[test]
fn pieces_get_the_groups_whose_limits_they_meet() {
    let limits = |sizes: &[f64]| balance().max_size(Bound::Each(sizes.iter().copied().map(Some).collect()));
    let net = Net::line(&[0.0, 1.0, 2.0, 3.0, 4.0], &[[3, 4]]);
    let labels = net.fit(options(limits(&[5.0, 1.0, 1.0, 1.0]), None)).unwrap().labels;
    assert_eq!(labels[3..], [0, 0]);
    // The same with too many rows to try every plan: paths of 4, 30, 9 and 17.
    let links: Vec<_> =
        (1..60).filter(|node| ![4, 34, 43].contains(node)).map(|node| [node - 1, node]).collect();
    let net = Net::line(&Vec::from_iter((0..60).map(|x| f64::from(x * 7 % 60))), &links);
    let labels = net.fit(options(limits(&[17.0, 4.0, 31.0, 10.0]), None)).unwrap().labels;
    assert_eq!([0, 4, 34, 43].map(|node| labels[node]), [1, 2, 3, 0]);
}

#[test]
fn a_tree_gets_the_fewest_groups_that_any_cuts_give() {
    let mut random = Dice::new(6);
    for _ in 0..12 {
        let (net, most) = (Net::random(&mut random, 14, 9, 0), 2 + random.below(4));
        let is_enough = |cuts: &u32| {
            let mut tops: Vec<usize> = (0..14).collect();
            for (index, &[node, parent]) in
                net.links.iter().enumerate().filter(|(index, _)| cuts >> index & 1 == 0)
            {
                assert_eq!(node as usize, index + 1);
                tops[node as usize] = tops[parent as usize];
            }
            (0..14).all(|top| tops.iter().filter(|&&other| other == top).count() <= most)
        };
        let fewest = (0..1 << 13).filter(is_enough).map(|cuts| cuts.count_ones() as usize + 1).min();
        assert_eq!(Some(net.fit(options(balance().max_size(most as f64), None)).unwrap().model.k()), fewest);
    }
}

#[test]
fn a_large_star_sheds_its_leaves_one_by_one() {
    let mut star = Net::random(&mut Dice::new(7), 600, 1000, 0);
    star.links = (1..600).map(|leaf| [0, leaf]).collect();
    for method in [Method::from(bisect().max_size(50.0)), balance().max_size(50.0).into()] {
        let fit = star.fit(options(method, None)).unwrap();
        assert_eq!(sizes(&fit), [vec![1; 550], vec![50]].concat());
    }
    let (fine, coarse) =
        (star.fit(options(bisect(), 300)).unwrap(), star.fit(options(bisect(), 40)).unwrap());
    let parents = fine.model.cut(40).unwrap().1;
    assert!(fine.labels.iter().map(|&label| parents[label as usize]).eq(coarse.labels));
}

#[test]
fn the_node_at_a_fixed_centre_is_in_that_group() {
    // The path's last node lies beside its first, at the second centre, far from that group's other nodes.
    let mut xs: Vec<f64> = (0..30).map(f64::from).collect();
    xs[29] = -1.0;
    let net = Net::line(&xs, &Vec::from_iter((1..30).map(|node| [node - 1, node])));
    let fixed = options(balance().fixed_centres(true), None).init(Init::Centres(vec![5.0, 0.0, -1.0, 0.0]));
    assert_eq!(net.fit(fixed).unwrap().labels, [[0; 15], [1; 15]].concat());
}

#[test]
fn only_pinned_rows_and_rows_that_stay_together_lie_apart() {
    let net = Net::walled(16);
    let (mut pins, mut together) = (vec![None; 256], vec![None; 256]);
    (pins[0], pins[17], pins[255], pins[238], pins[221]) = (Some(0), Some(0), Some(1), Some(1), Some(0));
    (together[15], together[240]) = (Some(4), Some(4));
    let data = net.data().with_pins(&pins).unwrap().with_together(&together).unwrap();
    let fit = options(balance(), 4).fit(&data).unwrap();
    assert_eq!(sizes(&fit), [64; 4]);
    assert!(pins.iter().zip(&fit.labels).all(|(pin, label)| pin.is_none_or(|pin| pin == *label)));
    assert_eq!(fit.labels[15], fit.labels[240]);
    assert!(Cohesion::measure(&data, &fit.labels, 4).unwrap().outlying_rows <= 3);
}

#[test]
fn replanning_joins_shattered_groups_with_few_moves() {
    let net = Net::walled(16);
    let first = net.fit(options(balance().tolerance(0.1), 4)).unwrap().labels;
    let mut previous: Vec<_> = first.iter().copied().map(Some).collect();
    let replan = |previous: &[Option<u32>]| {
        options(balance().tolerance(0.1), 4).fit(&net.data().with_previous(previous).unwrap()).unwrap().labels
    };
    assert_eq!(replan(&previous), first);
    previous.swap(0, 255);
    previous.swap(15, 240);
    assert_eq!(replan(&previous), first);
}

#[test]
fn rows_that_are_left_out_leave_the_groups_connected() {
    let net = Net::walled(12);
    let fit = options(balance().max_size(30.0).leave_out(true), 3).fit(&net.data()).unwrap();
    assert_eq!(fit.labels.iter().filter(|&&label| label == NO_GROUP).count(), 54);
    assert_eq!(Cohesion::measure(&net.data(), &fit.labels, 3).unwrap().pieces, [1; 3]);
}

#[test]
fn places_without_links_are_joined_to_their_natural_neighbours() {
    let mut net = Net::random(&mut Dice::new(8), 200, 40, 0);
    let data = Data::new(&net.points, 2).unwrap();
    let labels = options(balance(), 7).fit(&data).unwrap().labels;
    net.links = kleave::natural_links(&data, Metric::Euclidean).unwrap();
    assert_eq!(net.pieces(&labels), 7);
}
