use std::assert_matches;

use kleave::{Data, Error, Options};

use super::{sites, within};

#[test]
fn the_silhouette_of_few_rows_is_exact() {
    let data = Data::new(&[0.0, 2.0, 10.0], 1).unwrap();
    let levels = Options::kmeans(1).check().unwrap().compare(&data, 1..=2, &()).unwrap().found;
    assert_eq!((levels[0].silhouette, levels[0].sse), (None, 56.0));
    assert_eq!(
        (levels[1].silhouette, levels[1].smallest, levels[1].largest),
        (Some((0.8 + 0.75) / 3.0), 1.0, 2.0)
    );
}

#[test]
fn each_level_is_the_fit_for_its_k_in_any_order() {
    let (values, _) = sites(5000);
    let backwards: Vec<_> = values.chunks(2).rev().flatten().copied().collect();
    let data = Data::new(&values, 2).unwrap();
    for options in [Options::bisect, Options::kmeans] {
        let compare = |data: &Data| options(2).check().unwrap().compare(data, 2..=5, &()).unwrap();
        let levels = compare(&data);
        assert_eq!(levels, compare(&Data::new(&backwards, 2).unwrap()));
        for level in &levels.found {
            assert!((level.sse / options(level.k).fit(&data).unwrap().model.sse() - 1.0).abs() < 1e-9);
        }
        // The four quarters of a square have a silhouette of 0.41.
        assert!((levels.found[2].silhouette.unwrap() - 0.41).abs() < 0.03, "{levels:?}");
    }
}

#[test]
fn values_of_k_without_a_fit_are_listed() {
    let data = Data::new(&[0.0, 0.0, 1.0, 5.0], 1).unwrap();
    let ks = |options: Options| {
        let levels = options.check()?.compare(&data, 1..=5, &())?;
        Ok::<_, Error>(levels.refused.iter().map(|(k, _)| *k).collect::<Vec<_>>())
    };
    assert_eq!(ks(Options::bisect(1)), Ok(vec![4, 5]));
    assert_eq!(ks(within(1, 0.0, 2.0)), Ok(vec![1, 5]));
    assert_matches!(ks(within(1, 5.0, 9.0)), Err(Error::Underfull { .. }));
}
