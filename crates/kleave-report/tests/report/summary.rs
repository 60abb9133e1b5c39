use kleave::Level;
use kleave::{Column, Data, Metric, Options};
use kleave_report::{Cells, Filled, Outcome, Preparation, Shown, Skipped, Survey};
use serde_json::{Value, json};

use crate::outcome;

const PAIRS: [f64; 4] = [0.0, 2.0, 10.0, 14.0];

#[test]
fn centres_are_in_the_inputs_units_and_unplaced_rows_are_counted() {
    let data = Data::new(&PAIRS, 1).unwrap();
    let mut fit = Options::balance(2).fit(&data).unwrap();
    fit.model.set_columns(vec![Column { shift: 100.0, scale: 10.0, ..Column::unscaled("spend") }]).unwrap();
    let preparation = Preparation {
        unplaced: 1,
        skipped: ["id", "zip"]
            .map(|name| Skipped { column: name.into(), reason: "identifier".into() })
            .into(),
        scaling: Some("standard scores".into()),
        filled: vec![Filled { column: "spend".into(), cells: 1, value: 120.0 }],
        ..Preparation::default()
    };
    let summary = Outcome::of_fit(&fit, data, preparation).unwrap().summary();

    let object: Value = serde_json::from_str(&summary.to_json()).unwrap();
    let keys = ["rows", "unplaced", "off_boundary", "columns", "k", "converged", "sse"];
    assert_eq!(json!(keys.map(|key| &object[key])), json!([5, 1, 0, ["spend"], 2, true, 10.0]));
    let keys = ["cluster", "size", "weight", "center", "radius"];
    assert_eq!(json!(keys.map(|key| &object["groups"][1][key])), json!([2, 2, 2.0, [220.0], 2.0]));
    let text = "\
balance: 4 rows in 2 groups of 2
  Columns  spend
  Skipped  id, zip (identifier)
  Scaling  standard scores
  Filled   1 cell of spend with 120
  Unplaced 1 row with a missing value
  Distance mean 1.5, largest 2
  SSE      10

  cluster  size  mean distance  radius  spend
  1           2              1       1    110
  2           2              2       2    220
";
    assert_eq!(summary.to_string(), text);
}

#[test]
fn many_columns_are_told_by_what_sets_each_group_apart() {
    let rows = [[0.0, 5.0, 1.0, 8.0], [0.0, 5.0, 1.0, 8.0], [10.0, 5.0, 1.2, 2.0], [10.0, 5.0, 1.2, 2.0]];
    let data = Data::new(rows.as_flattened(), 4).unwrap();
    let fit = Options::kmeans(2).fit(&data).unwrap();
    let text = outcome(&fit, data).summary().to_string();
    assert!(text.ends_with("x0 10 (5), x3 2 (5)\n"), "{text}");
}

#[test]
fn moves_are_counted_between_named_groups_and_newcomers_are_not_moves() {
    let data = Data::new(&PAIRS, 1).unwrap();
    let mut fit = Options::kmeans(2).fit(&data).unwrap();
    fit.model.set_names(vec!["West\x1b[2J".into(), "East".into()]).unwrap();
    let data = data.with_previous(&[Some(0), None, Some(2), Some(2)]).unwrap();
    let preparation = Preparation { dissolved: vec!["Old".into()], ..Preparation::default() };
    let summary = Outcome::of_fit(&fit, data, preparation).unwrap().summary();
    let object: Value = serde_json::from_str(&summary.to_json()).unwrap();
    assert_eq!(object["moves"], json!([{"from": "Old", "to": "East", "rows": 2}]));
    assert_eq!((summary.moved, summary.new_rows), (Some(2), Some(1)));
    assert!(!summary.to_string().contains('\x1b'), "a name must not reach the terminal as a command");
}

#[test]
fn an_assignment_counts_its_own_rows_against_the_limits_of_the_fit() {
    let model = Options::balance(2).fit(&Data::new(&PAIRS, 1).unwrap()).unwrap().model;
    let data = Data::new(&[1.0, 4.0, 13.0], 1).unwrap();
    let summary = Outcome::of_assignment(&model, data, &[0, 0, 0], Preparation::default()).unwrap().summary();
    let groups: Vec<_> = summary.groups.iter().map(|group| (group.size, group.max_size)).collect();
    assert_eq!((groups, summary.off_boundary, summary.sse), (vec![(3, Some(2.0)), (0, Some(2.0))], 1, 153.0));
    let broken: Vec<_> = summary.violations.iter().map(|broken| (broken.rule, broken.value)).collect();
    assert_eq!(broken, [("max_size", 3.0)], "three rows cannot fill a plan of four");
}

#[test]
fn a_survey_names_the_smallest_k_with_the_best_silhouette() {
    let level = |k, silhouette| Level { k, sse: 90.0 / k as f64, silhouette, smallest: 2.0, largest: 6.0 };
    let survey = Survey {
        method: "kmeans",
        rows: 9,
        columns: vec!["x".into()],
        metric: Metric::Euclidean,
        preparation: Preparation::default(),
        levels: vec![level(1, None), level(2, Some(0.6)), level(3, Some(0.6)), level(4, Some(-0.1))],
    };
    assert!(survey.to_string().contains("k = 2 has the highest silhouette"));
    let page = survey.to_html();
    assert!(page.contains("highest for <b>k = 2</b>"));
    assert_eq!(page.matches("class=\"curve\"").count(), 4, "SSE, silhouette, smallest and largest");
}

fn texts(name: &str, cells: &[&str]) -> Shown {
    Shown { name: name.into(), values: Cells::Texts(cells.iter().map(|&cell| cell.into()).collect()) }
}

#[test]
fn shown_columns_get_totals_means_and_shares_in_which_blanks_are_not_zeros() {
    let data = Data::new(&[0.0, 1.0, 2.0, 50.0], 1).unwrap();
    let fit = Options::kmeans(2).fit(&data).unwrap();
    let size = Shown { name: "size".into(), values: Cells::Numbers(vec![3.0, f64::NAN, 6.0, f64::NAN]) };
    let shown = [size, texts("kind", &["shop", "", "shop", "mall"])];
    let summary = outcome(&fit, data).with_shown(&shown).unwrap().summary();
    let object: Value = serde_json::from_str(&summary.to_json()).unwrap();
    let figures =
        |group: usize| json!(["totals", "means", "shares"].map(|key| &object["groups"][group][key]));
    assert_eq!(
        figures(0),
        json!([{"size": 9.0}, {"size": 4.5}, {"kind": {"shop": 2.0 / 3.0, "": 1.0 / 3.0}}])
    );
    assert_eq!(figures(1), json!([{"size": 0.0}, {"size": null}, {"kind": {"mall": 1.0}}]));
    assert!(summary.to_string().contains("shop 66.7%, (blank) 33.3%"));

    let columns = summary.group_columns();
    let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
    assert_eq!(
        names,
        ["cluster", "size", "size_", "mean_size", "kind", "mean_distance", "radius", "center_x0"]
    );
    assert_eq!(columns[2].values, Cells::Numbers(vec![9.0, 0.0]));
    assert!(outcome(&fit, data).with_shown(&[texts("short", &["a"])]).is_err());
}

#[test]
fn earlier_groups_are_measured_about_their_own_centres_and_dissolved_ones_too() {
    let data = Data::new(&[0.0, 2.0, 4.0, 20.0, 22.0, 24.0], 1).unwrap();
    let fit = Options::kmeans(2).fit(&data).unwrap();
    let previous = [Some(0), None, Some(1), Some(1), Some(2), Some(2)];
    let links = [[0, 1], [1, 2], [3, 4], [4, 5]];
    let data = data.with_previous(&previous).unwrap().with_links(&links).unwrap();
    let preparation = Preparation { dissolved: vec!["Old".into()], ..Preparation::default() };
    let text = Outcome::of_fit(&fit, data, preparation).unwrap().summary().to_string();
    let table = "\
  cluster   rows  mean distance  pieces  came  went  new
  1        1 → 3    0.00 → 1.33   1 → 1     1     0    1
  2        2 → 3    8.00 → 1.33   2 → 1     2     1    0
  Old      2 → 0    1.00 → 0.00   1 → 0     0     2    0
";
    assert!(text.ends_with(table), "{text}");
}

#[test]
fn the_column_that_could_name_rows_is_quoted_for_a_shell() {
    let data = Data::new(&PAIRS, 1).unwrap();
    let fit = Options::kmeans(2).fit(&data).unwrap();
    let preparation = Preparation { name_column: Some("shop's $name".into()), ..Preparation::default() };
    let text = Outcome::of_fit(&fit, data, preparation).unwrap().summary().to_string();
    assert!(text.contains(r"--row-name 'shop'\''s $name' "), "{text}");
}
