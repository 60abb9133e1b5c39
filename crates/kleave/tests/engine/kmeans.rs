//! The loop without limits, against plain Lloyd iterations.

use std::assert_matches;

use kleave::{Data, Error, Init, Metric, Model, Options, Rule};

use crate::inputs::{Dice, means, squared};

fn nearest(values: &[f64], centres: &[f64], dims: usize) -> Vec<u32> {
    let nearest = |row| {
        let costs = centres.chunks(dims).map(|centre| squared(row, centre)).zip(0..);
        costs.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
    };
    values.chunks(dims).map(nearest).collect()
}

/// The groups' means, once each empty group has taken one of the rows farthest from their centres.
fn lloyds_step(values: &[f64], centres: &[f64], dims: usize) -> Vec<f64> {
    let (k, mut labels) = (centres.len() / dims, nearest(values, centres, dims));
    let costs = values.chunks(dims).zip(&labels);
    let costs = costs.map(|(row, &label)| squared(row, &centres[label as usize * dims..][..dims]));
    let mut farthest: Vec<_> = costs.zip(0..).collect();
    farthest.sort_by(|a, b| b.0.total_cmp(&a.0));
    let empty: Vec<_> = (0..k as u32).filter(|group| !labels.contains(group)).collect();
    empty.into_iter().zip(farthest).for_each(|(group, (_, row))| labels[row] = group);
    means(values, dims, &labels, k)
}

#[test]
fn given_centres_follow_lloyds_iterations() {
    for seed in 0..30 {
        let dice = &mut Dice::new(seed);
        let (k, dims, max_iter) =
            (2 + dice.below(60), dice.pick(&[1, 2, 3, 6, 8, 21, 40]), 1 + dice.below(9));
        let clumps = dice.pick(&[1, 12]);
        let mut values = Vec::new();
        for _ in 0..3000 {
            let clump = dice.below(clumps);
            values.extend(
                (0..dims).map(|column| (((clump * (column + 1) % 13) << 40) + dice.below(1 << 40)) as f64),
            );
        }
        let mut centres = values[..k * dims].to_vec();
        let options =
            Options { init: Init::Centres(centres.clone()), max_iter, tol: 0.0, ..Options::kmeans(k) };
        for _ in 0..max_iter {
            centres = lloyds_step(&values, &centres, dims);
        }
        assert_eq!(
            options.fit(&Data::new(&values, dims).unwrap()).unwrap().labels,
            nearest(&values, &centres, dims),
            "seed {seed}"
        );
    }
}

#[test]
fn a_fit_ends_on_the_best_labels_for_its_centres() {
    for seed in 0..80 {
        let dice = &mut Dice::new(seed);
        let (k, dims, rows) = (1 + dice.below(25), dice.pick(&[1, 2, 4, 7]), dice.pick(&[25, 700, 15_000]));
        let values = dice.rows(rows, dims);
        let data = Data::new(&values, dims).unwrap();
        let init = [Init::Auto, Init::Spread, Init::Random][dice.below(3)].clone();
        let fit = Options { init, ..Options::kmeans(k) }.fit(&data).unwrap();
        let centres = fit.model.centres();
        assert_eq!(fit.labels, nearest(&values, &centres, dims), "seed {seed}");
        assert!(centres.chunks(dims).is_sorted());
        let distinct: std::collections::HashSet<Vec<_>> =
            values.chunks(dims).map(|row| row.iter().map(|x| x.to_bits()).collect()).collect();
        assert_eq!(fit.model.k(), k.min(distinct.len()), "seed {seed}");
        assert_eq!(
            fit.model.measure(&data, &fit.labels).unwrap(),
            (fit.model.groups().to_vec(), fit.model.sse())
        );
        let reopened = Model::from_json(fit.model.to_json().as_bytes()).unwrap();
        assert_eq!(reopened.predict(&data, Rule::Boundary).unwrap(), fit.labels);
    }
}

#[test]
fn the_search_finds_every_one_of_many_separate_clumps() {
    let dice = &mut Dice::new(1);
    let mut values = Vec::new();
    for clump in 0..49 {
        for _ in 0..40 + 30 * (clump % 9) {
            values.extend(
                [clump / 7, clump % 7].map(|cell| cell as f64 * 4.0 + dice.below(1000) as f64 / 1000.0),
            );
        }
    }
    let model = Options::kmeans(49).fit(&Data::new(&values, 2).unwrap()).unwrap().model;
    assert!(model.groups().iter().all(|group| group.radius.unwrap() < 1.0));
}

#[test]
fn a_few_far_rows_that_no_sample_holds_get_their_own_centres() {
    let dice = &mut Dice::new(2);
    let mut values: Vec<_> = (0..400_000).map(|_| dice.below(1 << 20) as f64 / f64::from(1 << 20)).collect();
    values.extend([900.0, 0.0, -900.0, 0.0, 0.0, 700.0, 0.0, -700.0]);
    let model = Options::kmeans(8).fit(&Data::new(&values, 2).unwrap()).unwrap().model;
    assert_eq!(model.groups().iter().filter(|group| group.size == 1).count(), 4);
    assert!(model.sse() < 1.02 * 200_000.0 / 24.0);
}

#[test]
fn the_cosine_metric_sees_only_directions() {
    for seed in 0..30 {
        let dice = &mut Dice::new(seed);
        let (k, dims, rows) = (2 + dice.below(6), dice.pick(&[2, 3, 20]), dice.pick(&[40, 900]));
        let values: Vec<_> = (0..rows * dims).map(|_| dice.below(2000) as f64 - 699.5).collect();
        let mut scaled = values.clone();
        for row in scaled.chunks_mut(dims) {
            let factor = 2f64.powi(dice.pick(&[-900, -3, 0, 5, 400]));
            row.iter_mut().for_each(|x| *x *= factor);
        }
        let methods = [Options::kmeans(k), Options::balance(k), Options::bisect(k)];
        let options = Options { metric: Metric::Cosine, ..methods[seed as usize % 3].clone() };
        let fit = options.clone().fit(&Data::new(&values, dims).unwrap()).unwrap();
        let scaled = Data::new(&scaled, dims).unwrap();
        assert!(fit == options.fit(&scaled).unwrap(), "seed {seed}");
        assert_eq!(fit.model.predict(&scaled, Rule::Boundary).unwrap(), fit.labels, "seed {seed}");
        let (centres, origin) = (fit.model.centres(), vec![0.0; dims]);
        assert!(centres.chunks(dims).all(|centre| (squared(centre, &origin) - 1.0).abs() < 1e-14));
        let error = |(row, &label): (&[f64], &u32)| {
            let dot: f64 = row.iter().zip(&centres[label as usize * dims..]).map(|(x, c)| x * c).sum();
            2.0 - 2.0 * dot / squared(row, &origin).sqrt()
        };
        let sse: f64 = values.chunks(dims).zip(&fit.labels).map(error).sum();
        assert!((fit.model.sse() - sse).abs() < 1e-9 * sse, "seed {seed}");
    }
}

#[test]
fn the_cosine_metric_refuses_a_row_without_a_direction() {
    let fit = |values: &[f32]| {
        Options { metric: Metric::Cosine, ..Options::kmeans(2) }.fit(&Data::new(values, 2).unwrap())
    };
    assert_eq!(fit(&[1.0, 2.0, 0.0, -0.0, 3.0, 1.0]), Err(Error::NoDirection { row: 1 }));
    assert_matches!(fit(&[1.0, 2.0, 3.0, f32::NAN]), Err(Error::BadValue { row: 1, column: 1, .. }));
    assert_eq!(fit(&[0.0, 1e-44, 3e38, 0.0]).unwrap().model.centres(), [0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn the_search_on_codes_finds_every_clump_of_wide_rows_and_every_far_row() {
    let (dice, dims, clumps) = (&mut Dice::new(3), 48, 90);
    let middles: Vec<_> = (0..clumps * dims).map(|_| dice.below(30) as f64).collect();
    let mut values = Vec::new();
    for _ in 0..12_000 {
        let middle = &middles[dice.below(clumps) * dims..][..dims];
        values.extend(middle.iter().map(|x| x + dice.below(1000) as f64 / 100.0));
    }
    (values[0], values[dims + 1]) = (3000.0, -3000.0);
    let fit = Options::kmeans(110).fit(&Data::new(&values, dims).unwrap()).unwrap();
    assert_eq!(fit.labels, nearest(&values, &fit.model.centres(), dims));
    // Each value varies by 100 / 12 about its clump's middle.
    assert!(fit.model.sse() < 12_000.0 * dims as f64 * 100.0 / 12.0, "{}", fit.model.sse());
}
