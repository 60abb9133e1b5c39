//! Small inputs of the kinds that break other k-means tools.

use std::assert_matches;

use kleave::{Balance, Bisect, Data, Error, Fit, Init, Metric, Options, Rule, Scalar, SplitBy};

fn line<T: Scalar>(values: &[T]) -> Data<'_> {
    Data::new(values, 1).unwrap()
}

fn every_method(k: usize) -> [Options; 3] {
    [Options::kmeans(k), Options::bisect(k), Options::balance(k)]
}

#[track_caller]
fn assert_sse(fit: &Fit, expected: f64) {
    assert!((fit.model.sse() - expected).abs() <= 1e-12 * expected, "{} for {expected}", fit.model.sse());
}

#[test]
fn costs_neither_overflow_nor_vanish() {
    for scale in [1e7, 1e-6, 1e120, 1e-120] {
        let values = [0.0, 10.0, 1.0, 11.0, 2.0, 12.0].map(|x| x * scale);
        for options in every_method(2) {
            let fit = options.fit(&line(&values)).unwrap();
            assert_eq!(fit.labels, [0, 1, 0, 1, 0, 1]);
            assert_sse(&fit, 4.0 * scale * scale);
        }
    }
    assert_matches!(Options::kmeans(2).fit(&line(&[0.0, 1e-200])), Err(Error::TooSmall { .. }));
}

#[test]
fn limits_are_met_at_the_least_squared_distance() {
    let values = [6.0, 0.0, 6.0, 8.0, 0.0, 9.0, 6.0, 7.0];
    assert_sse(&Options::balance(2).fit(&Data::new(&values, 2).unwrap()).unwrap(), 43.0);
}

#[test]
fn an_offset_does_not_cancel_the_differences() {
    let (single, double) = ([0.0f32, 1.0, 4.0, 5.0].map(|x| x + 1e6), [0.0, 1.0, 4.0, 5.0].map(|x| x + 1e10));
    for data in [line(&single), line(&double)] {
        for options in every_method(2) {
            let fit = options.fit(&data).unwrap();
            assert_sse(&fit, 1.0);
            assert_eq!(fit.model.predict(&data, Rule::Boundary).unwrap(), fit.labels);
        }
    }
}

#[test]
fn a_huge_outlier_leaves_the_other_centres_precise() {
    let mut values: Vec<_> = (0..40_000).map(|row| f64::from(row % 2) + f64::from(row % 5) / 100.0).collect();
    values.push(f32::MAX.into());
    for options in [Options::kmeans(3), Options::bisect(3)] {
        let centres = options.fit(&line(&values)).unwrap().model.centres();
        assert!((centres[0] - 0.02).abs() < 1e-7 && (centres[1] - 1.02).abs() < 1e-7, "{centres:?}");
    }
}

#[test]
fn a_leaf_that_cannot_split_is_passed_over() {
    for split_by in [SplitBy::Size, SplitBy::Sse, SplitBy::Gain] {
        let options = Options { k: Some(3), ..Options::new(Bisect { split_by, ..Bisect::default() }) };
        let fit = options.fit(&line(&[0.0, 0.0, 0.0, 0.0, 0.0, 10.0, 12.0])).unwrap();
        assert_eq!((fit.labels, fit.model.sse()), (vec![0, 0, 0, 0, 0, 1, 2], 0.0));
    }
}

#[test]
fn repeated_rows_do_not_give_repeated_starts() {
    let values = [0.0, 0.0, 0.0, 5.0, 9.0];
    let given = Options { init: Init::Centres(vec![0.0; 3]), ..Options::kmeans(3) };
    for options in [Options::kmeans(3), Options::bisect(3), given] {
        let fit = options.fit(&line(&values)).unwrap();
        assert_eq!((fit.model.k(), fit.model.sse()), (3, 0.0));
    }
}

#[test]
fn too_few_distinct_points_are_counted() {
    for copies in [1, 10_000] {
        let values = [0.1, 0.1, 0.1, 900.3, 900.3].repeat(copies);
        let given = Options { init: Init::Centres(vec![1.0, 2.0, 3.0]), ..Options::kmeans(3) };
        for options in [Options::kmeans(3), Options::bisect(3), given] {
            let model = options.fit(&line(&values)).unwrap().model;
            assert_eq!(model.shortfall(), Some(Error::TooFewDistinct { distinct: 2, k: 3 }));
            assert!(model.converged());
        }
        assert_eq!(Options::balance(3).fit(&line(&values)).unwrap().model.k(), 3);
    }
}

#[test]
fn one_feature_is_enough() {
    assert_sse(&Options::bisect(3).fit(&line(&[0.0, 1.0, 10.0, 11.0, 50.0, 51.0])).unwrap(), 1.5);
}

#[test]
fn the_objective_comes_from_all_rows() {
    for options in every_method(1) {
        assert_sse(&options.fit(&line(&[0.0, 2.0].repeat(500))).unwrap(), 1000.0);
    }
}

#[test]
fn threads_do_not_change_the_answer() {
    let values: Vec<_> =
        (0..360_000).flat_map(|cell| [cell / 600, cell % 600]).map(|x| f64::from(x) * 0.1).collect();
    for options in every_method(4) {
        let fit = |threads| {
            let fit = Options { threads: Some(threads), ..options.clone() }
                .fit(&Data::new(&values, 2).unwrap())
                .unwrap();
            (fit.model.to_json(), fit.labels)
        };
        let alone = fit(1);
        assert!(alone == fit(2) && alone == fit(8));
    }
}

#[test]
fn an_early_stop_leaves_the_outputs_in_agreement() {
    let options = Options { init: Init::Centres(vec![0.0, 2.0]), max_iter: 1, ..Options::kmeans(2) };
    let fit = options.fit(&line(&[0.0, 2.0, 3.0, 10.0])).unwrap();
    assert_eq!((fit.model.centres(), fit.model.converged()), (vec![0.0, 5.0], false));
    assert_eq!((fit.labels, fit.model.sse()), (vec![0, 0, 1, 1], 33.0));
}

#[test]
fn weights_are_not_normalised() {
    for options in every_method(1) {
        let fit = options.fit(&line(&[0.0, 4.0]).with_weights(&[3.0, 1.0]).unwrap()).unwrap();
        assert_eq!((fit.model.centres(), fit.model.sse()), (vec![1.0], 12.0));
    }
}

#[test]
fn a_weightless_row_takes_no_centre() {
    for options in every_method(2) {
        let fit = options.fit(&line(&[0.0, 4.0, 1000.0]).with_weights(&[1.0, 1.0, 0.0]).unwrap()).unwrap();
        assert_eq!((fit.model.centres(), fit.labels), (vec![0.0, 4.0], vec![0, 1, 1]));
    }
}

#[test]
fn new_rows_meet_the_boundaries_and_not_the_limits() {
    let model = Options::balance(2).fit(&line(&[0.0, 1.0, 2.0, 3.0, 4.0, 100.0])).unwrap().model;
    assert_eq!(model.predict(&line(&[1.0, 3.0, 2.4, 2.6]), Rule::Boundary).unwrap(), [0, 1, 0, 1]);
    assert_eq!(model.predict(&line(&[3.0]), Rule::Nearest).unwrap(), [0]);
}

#[test]
fn impossible_limits_say_what_would_do() {
    let message = |sizes: Balance| {
        Options { k: Some(2), ..Options::new(sizes) }.fit(&line(&[1.0; 7])).unwrap_err().to_string()
    };
    assert_eq!(
        message(Balance { max_size: Some(3.0.into()), ..Balance::default() }),
        "7 rows do not fit in 2 groups of at most 3: k = 3 or size 4 would do"
    );
    assert_eq!(
        message(Balance { min_size: Some(4.0.into()), ..Balance::default() }),
        "7 rows cannot fill 2 groups of at least 4: k = 1 or size 3 would do"
    );
}

#[test]
fn symmetry_settles() {
    let values: Vec<_> = (0..16).flat_map(|cell| [cell / 4, cell % 4]).map(|x| f64::from(x) * 0.1).collect();
    let fit = Options::balance(4).fit(&Data::new(&values, 2).unwrap()).unwrap();
    assert_sse(&fit, 0.08);
    assert!(fit.model.converged());
}

#[test]
fn longitude_is_not_flat() {
    let places = [0.0, 179.0, 0.0, -179.0, 0.0, 100.0, 0.0, 102.0];
    for options in every_method(2) {
        let options = Options { metric: Metric::Geographic, ..options };
        let centres = options.fit(&Data::new(&places, 2).unwrap()).unwrap().model.centres();
        assert!(
            centres.iter().zip([0.0, 101.0, 0.0, 180.0]).all(|(a, b)| (a - b).abs() < 1e-9),
            "{centres:?}"
        );
    }
}

#[test]
fn a_bad_value_among_new_rows_is_located() {
    for (dims, bad) in [(2, f64::NAN), (9, f64::NAN), (40, f64::INFINITY)] {
        let mut values: Vec<_> = (0..300 * dims).map(|index| (index * index % 101) as f64).collect();
        let models =
            every_method(5).map(|options| options.fit(&Data::new(&values, dims).unwrap()).unwrap().model);
        values[200 * dims + 1] = bad;
        for model in models {
            let error = model.predict(&Data::new(&values, dims).unwrap(), Rule::Boundary).unwrap_err();
            assert!(matches!(error, Error::BadValue { row: 200, column: 1, .. }), "{error}");
        }
    }
}

#[test]
fn bad_input_names_its_cause() {
    for options in every_method(3) {
        let error = |values: &[f64]| options.clone().fit(&line(values)).unwrap_err();
        assert_eq!(error(&[]), Error::NoRows);
        assert_eq!(error(&[1.0, 2.0]), Error::TooFewRows { rows: 2, k: 3 });
        assert_matches!(error(&[1.0, 2.0, f64::NAN]), Error::BadValue { row: 2, column: 0, .. });
        assert_matches!(error(&[1.0, f64::NEG_INFINITY, 2.0]), Error::BadValue { row: 1, .. });
        assert!(Options { k: Some(0), ..options }.check().unwrap_err().is_usage());
    }
}
