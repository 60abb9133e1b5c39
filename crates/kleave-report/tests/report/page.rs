use kleave::{Column, Data, Fit, Options};
use kleave_report::{Outcome, Preparation};

use crate::{geographic, outcome, scatter};

fn page(fit: &Fit, data: Data) -> String {
    outcome(fit, data).to_html(&|row| format!("Row {row}"))
}

/// The x and y of each dot, as shares of the picture.
fn dots(page: &str) -> Vec<[f64; 2]> {
    let after =
        |text: &'_ str, start: &str| text.split_once(start).unwrap().1.split('"').next().unwrap().to_owned();
    let pair = |text: &str| -> [f64; 2] {
        let (x, y) = text.split_once(' ').unwrap();
        [x.parse().unwrap(), y.parse().unwrap()]
    };
    let [width, height] = pair(&after(page, "viewBox=\"0 0 "));
    let paths: String = page.split("class=\"dots\"").skip(1).map(|path| after(path, " d=\"")).collect();
    paths.split_terminator("h0").map(|dot| pair(&dot[1..])).map(|[x, y]| [x / width, y / height]).collect()
}

#[test]
fn a_map_across_180_degrees_is_framed_on_its_rows() {
    let mut values = scatter(200, [-20.0, -15.0], [176.0, 184.0]);
    values.iter_mut().filter(|value| **value > 180.0).for_each(|value| *value -= 360.0);
    let data = Data::new(&values, 2).unwrap();
    let page = page(&geographic(Options::balance(4)).fit(&data).unwrap(), data);
    for tenth in 2..8 {
        assert!(dots(&page).iter().any(|[x, _]| (x * 10.0) as i32 == tenth), "no dot in tenth {tenth}");
    }
    assert!(page.contains("class=\"sea\""), "Fiji is there");
}

#[test]
fn every_row_is_in_the_picture_however_awkward_the_data() {
    let line: Vec<_> = (0..60).map(f64::from).collect();
    let flat = [
        (vec![7.0; 12], 1),
        (vec![7.0; 12], 2),
        (vec![7.0; 12], 4),
        (line.clone(), 1),
        (line.clone(), 2),
        (line, 5),
        (scatter(30, [0.0, 1e-150], [5.0, 5.0]), 2),
        (scatter(30, [-1e140, 1e140], [0.0, 1.0]), 3),
    ];
    let places = [[10.0, 20.0].repeat(5), [90.0, 0.0].repeat(5), scatter(40, [-90.0, 90.0], [-360.0, 360.0])];
    let cases = flat
        .map(|(values, dims)| (values, dims, false))
        .into_iter()
        .chain(places.map(|values| (values, 2, true)));
    for (values, dims, on_sphere) in cases {
        let data = Data::new(&values, dims).unwrap();
        for options in [Options::balance(3), Options::bisect(3), Options::kmeans(1)] {
            let fit = if on_sphere { geographic(options) } else { options }.fit(&data).unwrap();
            let page = page(&fit, data);
            assert_eq!(dots(&page).len(), data.rows());
            assert!(dots(&page).concat().iter().all(|share| (0.0..=1.0).contains(share)), "{values:?}");
            let (content, _scripts) = page.split_once("<script type").unwrap();
            assert!(!content.contains("NaN") && !content.contains(">inf"), "{values:?}");
        }
    }
}

#[test]
fn many_rows_are_sampled_and_the_bytes_never_change() {
    let values = scatter(100_000, [25.0, 49.0], [-124.0, -70.0]);
    let data = Data::new(&values, 2).unwrap();
    let pages = [1, 3].map(|threads| {
        page(
            &Options { threads: Some(threads), ..geographic(Options::bisect(100)) }.fit(&data).unwrap(),
            data,
        )
    });
    assert!(pages[0] == pages[1] && pages[0].len() < 3_000_000);
    assert!(pages[0].contains("a sample of 20,000 of the 100,000 rows"));
    assert_eq!(dots(&pages[0]).len(), 20_000);
}

#[test]
fn text_from_the_data_is_never_markup() {
    let text = "</script><u>\"x";
    let values = scatter(60, [0.0, 1.0], [0.0, 1.0]);
    for dims in [2, 4] {
        let data = Data::new(&values, dims).unwrap();
        let mut fit = Options::bisect(2).fit(&data).unwrap();
        fit.model.set_names(vec![text.into(); 2]).unwrap();
        fit.model.set_columns(vec![Column::unscaled(text); dims]).unwrap();
        let previous = vec![Some(0); data.rows()];
        let preparation =
            Preparation { source: Some(text.into()), notes: vec![text.into()], ..Preparation::default() };
        let outcome = Outcome::of_fit(&fit, data.with_previous(&previous).unwrap(), preparation).unwrap();
        let page = outcome.to_html(&|_| text.into());
        assert!(page.contains("&lt;/script&gt;&lt;u&gt;&quot;x") && !page.contains("<u>"));
        assert_eq!(page.matches("</script>").count(), 2);
    }
}

#[test]
fn a_network_without_positions_is_laid_out_by_its_links() {
    let links: Vec<_> = (0..12).map(|node| [node, (node + 1) % 12]).collect();
    let data = Data::new(&[0.0; 12], 1).unwrap().with_links(&links).unwrap();
    let page = page(&Options::kmeans(1).fit(&data).unwrap(), data);
    let ring = dots(&page);
    // The picture is 0.68 times as tall as wide.
    let radii: Vec<_> = ring.iter().map(|[x, y]| (x - 0.5).hypot(0.68 * (y - 0.5))).collect();
    assert!(radii.iter().all(|radius| (radius - radii[0]).abs() < 0.02 && *radius > 0.25), "{radii:?}");
    assert!(page.contains("They have no positions") && !page.contains("class=\"tick"));
}
