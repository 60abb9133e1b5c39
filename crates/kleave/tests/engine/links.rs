//! Links that are found from positions, held to their definitions.

use kleave::{Cohesion, Data, Metric, joining_links, natural_links};

use crate::inputs::Dice;

/// Places on a coarse grid, so that many repeat or lie on one line or circle.
fn places(dice: &mut Dice, metric: Metric) -> Vec<f64> {
    let (rows, side) = (1 + dice.below(60), dice.pick(&[1, 3, 9, 1 << 20]));
    let spans = match metric {
        Metric::Geographic => dice.pick(&[[180.0, 360.0], [20.0, 30.0], [0.0, 100.0], [1e-3, 1e-3]]),
        _ => dice.pick(&[[1.0, 1.0], [1e100, 1e100], [1e-100, 0.0]]),
    };
    (0..2 * rows).map(|index| (dice.below(side + 1) as f64 / side as f64 - 0.5) * spans[index % 2]).collect()
}

fn squared_lengths(data: &Data, metric: Metric) -> impl Fn(u32, u32) -> f64 + use<> {
    let points = metric.embed(data).unwrap();
    let dims = points.len() / data.rows();
    move |a, b| {
        (0..dims).map(|j| (points[a as usize * dims + j] - points[b as usize * dims + j]).powi(2)).sum()
    }
}

fn pieces(data: &Data, links: &[[u32; 2]]) -> u64 {
    Cohesion::measure(&data.with_links(links).unwrap(), &vec![0; data.rows()], 1).unwrap().pieces[0]
}

#[test]
fn natural_links_are_in_one_piece_and_reach_each_nearest_place() {
    for seed in 0..400 {
        let dice = &mut Dice::new(seed);
        let metric = dice.pick(&[Metric::Euclidean, Metric::Geographic]);
        let values = places(dice, metric);
        let data = Data::new(&values, 2).unwrap();
        let (links, length) = (natural_links(&data, metric).unwrap(), squared_lengths(&data, metric));
        assert_eq!(pieces(&data, &links), 1, "seed {seed}");
        for row in 0..data.rows() as u32 {
            let least = |lengths: Vec<f64>| lengths.into_iter().filter(|&x| x > 0.0).fold(f64::MAX, f64::min);
            let linked = links.iter().filter(|link| link.contains(&row)).map(|&[a, b]| length(a, b));
            let all = (0..data.rows() as u32).map(|other| length(row, other));
            assert!(least(linked.collect()) / least(all.collect()) < 1.0 + 1e-6, "seed {seed}");
        }
    }
}

#[test]
fn natural_links_cross_the_date_line_and_skip_corners_and_slivers() {
    let grid: Vec<f64> =
        [10.0, 11.0, 12.0].iter().flat_map(|&lat| [lat, 179.0, lat, 180.0, lat, -179.0]).collect();
    let links = natural_links(&Data::new(&grid, 2).unwrap(), Metric::Geographic).unwrap();
    assert!(links.len() == 12 && links.iter().all(|[a, b]| [1, 3].contains(&(b - a))), "{links:?}");
    let coast = [0.0, 0.0, 5.0, 0.5, 10.0, 0.0];
    assert_eq!(natural_links(&Data::new(&coast, 2).unwrap(), Metric::Euclidean).unwrap(), [[0, 1], [1, 2]]);
    assert!(natural_links(&Data::new(&coast, 3).unwrap(), Metric::Euclidean).is_err());
}

#[test]
fn joining_links_are_as_short_as_kruskals() {
    for seed in 0..300 {
        let dice = &mut Dice::new(seed);
        let metric = dice.pick(&[Metric::Euclidean, Metric::Geographic]);
        let values = places(dice, metric);
        let rows = values.len() / 2;
        let given: Vec<_> = (0..dice.below(rows)).map(|_| [0; 2].map(|_| dice.below(rows) as u32)).collect();
        let data = Data::new(&values, 2).unwrap().with_links(&given).unwrap();
        let (added, length) = (joining_links(&data, metric).unwrap(), squared_lengths(&data, metric));
        assert_eq!(pieces(&data, &[given.clone(), added.clone()].concat()), 1, "seed {seed}");

        let mut pairs: Vec<_> = (0..rows as u32).flat_map(|a| (0..a).map(move |b| [a, b])).collect();
        pairs.sort_by(|a, b| length(a[0], a[1]).total_cmp(&length(b[0], b[1])));
        let (mut owners, mut expected) = ((0..rows).collect::<Vec<_>>(), Vec::new());
        for (index, &[a, b]) in given.iter().chain(&pairs).enumerate() {
            let (old, new) = (owners[a as usize], owners[b as usize]);
            expected.extend((old != new && index >= given.len()).then(|| length(a, b)));
            owners.iter_mut().filter(|owner| **owner == old).for_each(|owner| *owner = new);
        }
        assert_eq!(added.iter().map(|&[a, b]| length(a, b)).collect::<Vec<_>>(), expected, "seed {seed}");
    }
}

#[test]
fn natural_links_do_not_cross_a_bay() {
    // Two shores meet at 110°, so the way between their far ends is over water.
    let shore = |step: i32| [f64::from(step) * 0.82, -f64::from(step.abs()) * 0.57];
    let rows = (-60..=60).flat_map(|step| (0..4).map(move |inland| (shore(step), f64::from(inland))));
    let values = Vec::from_iter(rows.flat_map(|([x, y], inland)| [x, y + inland]));
    let data = Data::new(&values, 2).unwrap();
    let (links, length) =
        (natural_links(&data, Metric::Euclidean).unwrap(), squared_lengths(&data, Metric::Euclidean));
    assert!(links.iter().all(|&[a, b]| length(a, b) < 15.0 * 15.0));
    assert_eq!(pieces(&data, &links), 1);
}
