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
