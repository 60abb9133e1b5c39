//! Trees: their order, their limits and their cuts.

use kleave::{Bisect, Data, Error, Options, Rule, SplitBy};

use crate::inputs::{Dice, means};

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs()) + 1e-12
}

#[test]
fn a_cut_tree_is_the_tree_of_a_smaller_k() {
    for seed in 0..60 {
        let dice = &mut Dice::new(seed);
        let (dims, rows) = (dice.pick(&[1, 2, 3, 7, 8, 19]), dice.pick(&[40, 900, 20_000]));
        let values = dice.rows(rows, dims);
        let data = Data::new(&values, dims).unwrap();
        let split_by = dice.pick(&[SplitBy::Gain, SplitBy::Sse, SplitBy::Size]);
        let fit = |k| {
            Options { k: Some(k), ..Options::new(Bisect { split_by, ..Bisect::default() }) }
                .fit(&data)
                .unwrap()
        };
        let fine = fit(30);
        assert_eq!(fine.model.predict(&data, Rule::Boundary).unwrap(), fine.labels);
        let expected = means(&values, dims, &fine.labels, fine.model.k());
        assert!(fine.model.centres().iter().zip(expected).all(|(&a, b)| close(a, b)), "seed {seed}");
        let k = 1 + dice.below(fine.model.k());
        let (coarse, (cut, parents)) = (fit(k), fine.model.cut(k).unwrap());
        assert_eq!(
            fine.labels.iter().map(|&label| parents[label as usize]).collect::<Vec<_>>(),
            coarse.labels,
            "seed {seed}"
        );
        assert_eq!(cut.predict(&data, Rule::Boundary).unwrap(), coarse.labels);
        assert!(close(cut.sse(), coarse.model.sse()), "seed {seed}");
    }
}

#[test]
fn each_split_has_the_largest_gain_among_the_leaves() {
    let values = Dice::new(3).rows(5000, 9);
    let model = Options::bisect(60).fit(&Data::new(&values, 9).unwrap()).unwrap().model;
    let splits = model.tree().unwrap().splits();
    for (index, split) in splits.iter().enumerate() {
        let mut waiting = splits[index..].iter().filter(|later| later.node <= 2 * index);
        assert!(waiting.all(|later| later.gain <= split.gain));
    }
}

#[test]
fn limits_hold_with_and_without_refinement() {
    for seed in 0..60 {
        let dice = &mut Dice::new(seed);
        let values: Vec<_> = (0..1200).map(|_| (dice.below(1000) as f64 / 100.0).powi(2)).collect();
        let data = Data::new(&values, 2).unwrap();
        let (max_size, max_radius) =
            dice.pick(&[(Some(70.0), None), (None, Some(25.0)), (Some(70.0), Some(25.0))]);
        let k = dice.pick(&[None, Some(40)]);
        let fit = |refine| {
            Options { k, ..Options::new(Bisect { max_size, max_radius, refine, ..Bisect::default() }) }
                .fit(&data)
                .unwrap()
                .model
        };
        let (tree, refined) = (fit(false), fit(true));
        for group in tree.groups().iter().chain(refined.groups()) {
            assert!(
                max_size.is_none_or(|max| group.weight <= max)
                    && max_radius.is_none_or(|max| group.radius.unwrap() <= max)
            );
        }
        assert!(refined.k() == tree.k() && k.is_none_or(|k| k == tree.k()));
        assert!(refined.sse() < tree.sse(), "seed {seed}");
        assert_eq!(refined.cut(1).unwrap_err(), Error::NoTree, "seed {seed}");
    }
}

#[test]
fn limits_that_cannot_be_met_are_refused() {
    let fit = |k, values: &[f64]| {
        Options { k, ..Options::new(Bisect { max_size: Some(2.0), ..Bisect::default() }) }
            .fit(&Data::new(values, 1).unwrap())
    };
    assert_eq!(fit(None, &[1.0, 1.0, 1.0, 5.0]), Err(Error::Unsplittable { size: 3.0, max: 2.0 }));
    assert_eq!(
        fit(Some(2), &[0.0, 1.0, 10.0, 11.0, 50.0, 51.0]),
        Err(Error::LimitsNeedMore { needed: 3, k: 2 })
    );
}

#[test]
fn weightless_rows_count_and_keep_within_the_radius() {
    let fit = |k, max_radius, values: &[f64], weights: &[f64]| {
        let data = Data::new(values, 1).unwrap().with_weights(weights).unwrap();
        Options { k, ..Options::new(Bisect { max_radius, ..Bisect::default() }) }.fit(&data).unwrap()
    };
    assert_eq!(fit(None, Some(5.0), &[0.0, 1.0, 1000.0], &[1.0, 1.0, 0.0]).labels, [0, 0, 1]);
    assert_eq!(fit(Some(2), None, &[0.0, 1.0, 2.0], &[0.0, 0.0, 1.0]).labels, [0, 0, 1]);
    for seed in 0..200 {
        let dice = &mut Dice::new(seed);
        let values: Vec<_> = (0..12).map(|_| dice.below(8).pow(2) as f64).collect();
        let weights: Vec<_> =
            (0..12).map(|row| if row == 0 { 1.0 } else { dice.pick(&[0.0, 0.0, 2.5]) }).collect();
        let found = fit(None, Some(6.0), &values, &weights);
        let centres = found.model.centres();
        assert!(
            values.iter().zip(&found.labels).all(|(x, &group)| (x - centres[group as usize]).abs() <= 6.0)
        );
        let distinct = values.iter().map(|&x| x as u64).collect::<std::collections::BTreeSet<_>>().len();
        assert_eq!(fit(Some(12), None, &values, &weights).model.k(), distinct, "seed {seed}");
    }
}

#[test]
fn a_small_split_is_the_best_that_any_line_makes() {
    let sse = |rows: &[[f64; 2]]| {
        let mean = [0, 1].map(|axis| rows.iter().map(|row| row[axis]).sum::<f64>() / rows.len() as f64);
        rows.iter().map(|row| (row[0] - mean[0]).powi(2) + (row[1] - mean[1]).powi(2)).sum::<f64>()
    };
    let mut excess = 0.0;
    for seed in 0..30 {
        let values = Dice::new(seed).rows(40, 2);
        let (mut rows, mut least) = (values.as_chunks::<2>().0.to_vec(), f64::INFINITY);
        for (sin, cos) in (0..180).map(|degrees| f64::from(degrees).to_radians().sin_cos()) {
            rows.sort_by(|a, b| (a[0] * cos + a[1] * sin).total_cmp(&(b[0] * cos + b[1] * sin)));
            least = (1..40).map(|cut| sse(&rows[..cut]) + sse(&rows[cut..])).fold(least, f64::min);
        }
        let found = Options::bisect(2).fit(&Data::new(&values, 2).unwrap()).unwrap().model.sse();
        excess += (found - least) / least.max(1e-300) / 30.0;
    }
    assert!(excess < 0.002, "{excess}");
}
