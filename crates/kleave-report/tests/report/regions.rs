use geo_types::{LineString, MultiPolygon, Polygon};
use kleave::{Column, Data, Fit, Metric, Options, Rule};
use kleave_report::NoRegions;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{geographic, outcome, scatter};

type Ring = Vec<[f64; 2]>;

/// Each group's rings, checked for closure and winding.
fn regions(fit: &Fit, data: Data) -> Vec<Vec<Ring>> {
    let rings = |area: &MultiPolygon| {
        let points = |ring: &LineString| ring.coords().map(|point| [point.x, point.y]).collect();
        let rings = |polygon: &Polygon| {
            [polygon.exterior()].into_iter().chain(polygon.interiors()).map(points).collect()
        };
        let polygons: Vec<Vec<Ring>> = area.iter().map(rings).collect();
        for (index, ring) in polygons.iter().flat_map(|polygon| polygon.iter().enumerate()) {
            let [x, y] = ring[0];
            let area: f64 =
                ring.windows(2).map(|s| (s[0][0] - x) * (s[1][1] - y) - (s[1][0] - x) * (s[0][1] - y)).sum();
            assert!(
                ring.len() > 3 && ring.last() == Some(&[x, y]) && (area > 0.0) == (index == 0),
                "{ring:?}"
            );
        }
        polygons.concat()
    };
    outcome(fit, data).outlines().unwrap().iter().map(rings).collect()
}

/// The groups whose region holds a point, by counting crossings.
fn holders(regions: &[Vec<Ring>], [x, y]: [f64; 2]) -> Vec<u32> {
    let crosses = |side: &&[[f64; 2]]| {
        let (a, b) = (side[0], side[1]);
        (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
    };
    let holds =
        |rings: &[Ring]| rings.iter().flat_map(|ring| ring.windows(2)).filter(crosses).count() % 2 == 1;
    (0..).zip(regions).filter(|(_, rings)| holds(rings)).map(|(group, _)| group).collect()
}

/// Where a row of the fit is in the GeoJSON.
fn position(fit: &Fit, [first, second]: [f64; 2]) -> [f64; 2] {
    match (fit.model.metric(), fit.model.columns()) {
        (Metric::Geographic, _) => [(second + 540.0) % 360.0 - 180.0, first],
        (_, Some(columns)) => [columns[0].invert(first), columns[1].invert(second)],
        (_, None) => [first, second],
    }
}

/// Holds the regions to `predict` at each probe that they cover, and returns how many those are.
fn covered(fit: &Fit, data: Data, probes: &[f64]) -> usize {
    let regions = regions(fit, data);
    let expected = fit.model.predict(&Data::new(probes, 2).unwrap(), Rule::Boundary).unwrap();
    let found = probes.as_chunks().0.iter().map(|&probe| (probe, holders(&regions, position(fit, probe))));
    let inside = found.zip(expected).filter(|((_, holders), _)| !holders.is_empty());
    inside.map(|((probe, holders), group)| assert_eq!(holders, [group], "at {probe:?}")).count()
}

fn methods(k: usize) -> [Options; 3] {
    [Options::bisect(k), Options::balance(k), Options::kmeans(k)]
        .map(|options| Options { tries: Some(1), ..options })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(8), ..Default::default() })]

    #[test]
    fn regions_agree_with_predict_on_rows_full_of_ties(
        cells in prop::collection::vec([0..7u8, 0..7u8], 24..60),
        k in 1..24usize,
        method in 0..3usize,
        on_sphere: bool,
    ) {
        let values: Vec<f64> =
            cells.iter().flat_map(|&[y, x]| [40.0 + f64::from(y), 177.0 + f64::from(x)]).collect();
        let data = Data::new(&values, 2).unwrap();
        let options = methods(k)[method].clone();
        let fit = if on_sphere { geographic(options) } else { options }.fit(&data).unwrap();
        // A row itself may lie exactly on a boundary, so each is looked for a little to one side.
        let beside: Vec<_> =
            values.iter().zip([0.0731, 0.1137].iter().cycle()).map(|(x, step)| x + step).collect();
        prop_assert_eq!(covered(&fit, data, &beside), cells.len());
        covered(&fit, data, &scatter(100, [39.0, 47.0], [176.0, 184.0]));
    }
}

#[test]
fn regions_hold_every_place_round_a_pole_and_round_the_world() {
    for latitudes in [[70.0, 90.0], [-90.0, 90.0]] {
        let values = scatter(400, latitudes, [-180.0, 180.0]);
        let data = Data::new(&values, 2).unwrap();
        for options in methods(5) {
            let fit = geographic(options).fit(&data).unwrap();
            assert_eq!(covered(&fit, data, &values), 400);
            let corners = regions(&fit, data).concat().concat();
            assert!(corners.iter().all(|[x, y]| x.abs() <= 180.0 && y.abs() <= 90.0));
        }
    }
}

#[test]
fn regions_hold_the_rows_of_a_dense_town_among_far_outliers() {
    let town = scatter(1500, [48.84, 48.86], [2.33, 2.36]);
    let values = [town, scatter(12, [-50.0, 60.0], [-170.0, 170.0])].concat();
    let data = Data::new(&values, 2).unwrap();
    let fit = geographic(Options { tries: Some(1), ..Options::kmeans(20) }).fit(&data).unwrap();
    assert_eq!(covered(&fit, data, &values), 1512);
}

#[test]
fn regions_end_near_the_rows_at_any_scale_and_offset() {
    for (offset, size) in [(0.0, 1e-9), (1e10, 100.0), (-3e100, 1e100)] {
        let values = scatter(600, [offset, offset + size], [offset, offset + size]);
        let data = Data::new(&values, 2).unwrap();
        let fit = Options::bisect(300).fit(&data).unwrap();
        assert_eq!(covered(&fit, data, &values), 600);
        assert_eq!(covered(&fit, data, &[offset - 0.2 * size, offset]), 0);
    }
}

#[test]
fn regions_of_logarithmic_columns_curve_with_the_boundaries() {
    let values = scatter(500, [-3.0, 3.0], [-3.0, 3.0]);
    let data = Data::new(&values, 2).unwrap();
    let mut fit = Options::kmeans(7).fit(&data).unwrap();
    let column = |name| Column { log: true, shift: 4.0, scale: 2.0, ..Column::unscaled(name) };
    fit.model.set_columns(vec![column("visits"), column("spend")]).unwrap();
    assert_eq!(covered(&fit, data, &values), 500);
}

#[test]
fn rows_that_kept_an_earlier_group_across_a_boundary_are_outlined_with_it() {
    let values = scatter(300, [0.0, 1.0], [0.0, 1.0]);
    let mut fit = Options::bisect(4).fit(&Data::new(&values, 2).unwrap()).unwrap();
    fit.labels.iter_mut().step_by(10).for_each(|label| *label = (*label + 1) % 4);
    fit.off_boundary = 30;
    let previous: Vec<_> = fit.labels.iter().copied().map(Some).collect();
    let regions = regions(&fit, Data::new(&values, 2).unwrap().with_previous(&previous).unwrap());
    for (&row, &label) in values.as_chunks().0.iter().zip(&fit.labels) {
        assert_eq!(holders(&regions, row), [label]);
    }
}

#[test]
fn three_columns_have_no_regions() {
    let data = Data::new(&[0.0, 1.0, 2.0], 3).unwrap();
    let fit = Options::kmeans(1).fit(&data).unwrap();
    assert_eq!(outcome(&fit, data).outlines(), Err(NoRegions { columns: 3 }));
}
