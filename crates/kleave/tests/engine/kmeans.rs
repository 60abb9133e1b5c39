//! The loop without limits, against plain Lloyd iterations.

use kleave::{Data, Init, Model, Options, Rule};

use crate::inputs::{Dice, means, squared};

fn nearest(values: &[f64], centres: &[f64], dims: usize) -> Vec<u32> {
    let nearest = |row| {
        let costs = centres.chunks(dims).map(|centre| squared(row, centre)).zip(0..);
        costs.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
    };
    values.chunks(dims).map(nearest).collect()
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
            centres = means(&values, dims, &nearest(&values, &centres, dims), k);
        }
        if centres.iter().all(|x| x.is_finite()) {
            assert_eq!(
                options.fit(&Data::new(&values, dims).unwrap()).unwrap().labels,
                nearest(&values, &centres, dims)
            );
        }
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
