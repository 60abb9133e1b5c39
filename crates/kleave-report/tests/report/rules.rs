use kleave::{Balance, Data, Load, LoadLimit, Moves, NO_GROUP, Options, RuleColumns};
use kleave_report::{Outcome, Preparation, Summary};
use serde_json::{Value, json};

use crate::outcome;

const LINE: [f64; 6] = [0.0, 1.0, 2.0, 20.0, 21.0, 22.0];

fn at_most(name: &str, max: f64) -> LoadLimit {
    LoadLimit { max: Some(max.into()), ..LoadLimit::new(name) }
}

/// The lines of the summary that tell of rules.
fn verdicts(summary: &Summary) -> String {
    let text = summary.to_string();
    let starts = ["  Holds", "  Broken", "           "];
    let lines = text.lines().filter(|line| starts.iter().any(|start| line.starts_with(start)));
    lines.map(|line| format!("{line}\n")).collect()
}

#[test]
fn every_kind_of_rule_is_told_with_the_groups_and_rows_that_break_it() {
    let loads = [Load { name: "kg", values: &[5.0; 6] }];
    let codes = |pairs: &[(usize, u32)]| -> Vec<_> {
        (0..6).map(|row| pairs.iter().find(|pair| pair.0 == row).map(|pair| pair.1)).collect()
    };
    let [pins, together, apart] = [codes(&[(3, 1)]), codes(&[(3, 0), (4, 0)]), codes(&[(0, 0), (3, 0)])];
    let halves = [0, 0, 0, 1, 1, 1].map(Some);
    let data = Data::new(&LINE, 1)
        .and_then(|data| {
            data.with_loads(&loads)?.with_pins(&pins)?.with_together(&together)?.with_apart(&apart)
        })
        .and_then(|data| data.with_within(&halves)?.with_previous(&halves))
        .unwrap();
    let rules = Balance {
        loads: vec![at_most("kg", 15.0)],
        max_radius: Some(3.0),
        max_moves: Some(Moves::Load("kg".into(), 4.0)),
        ..Balance::default()
    };
    let mut fit = Options { k: Some(2), ..Options::new(rules) }.fit(&data).unwrap();
    let [pin, together, apart, within] = ["locked", "parent", "rival", "state"].map(|name| Some(name.into()));
    fit.model.set_rule_columns(RuleColumns { pin, together, apart, within, ..RuleColumns::default() });
    let own = outcome(&fit, data).summary();
    assert_eq!((own.rules.iter().filter(|rule| rule.holds).count(), own.violations.len()), (7, 0));

    let id = |row: usize| format!("S{row}");
    let judged = Outcome::of_evaluation(&fit.model, data, &[0, 0, 0, 0, 1, 1], Preparation::default());
    let judged = judged.unwrap().with_ids(&id);
    let summary = judged.summary();
    let expected = "  \
  Broken   at most 15 kg a group: 10 to 20; broken by 1 group
             Group 1 has 20, over 15
  Broken   every row within 3 of its centre: the farthest is 19 away; broken by 1 group
             Group 1 reaches 19, over 3: S3
  Broken   pinned rows are in their groups: broken by 1 group
             Group 2 lacks 1 row pinned to it: S3
  Broken   rows with the same parent share a group: broken by 2 groups
             Group 1 has 1 row parted from others of the same value: S3
             Group 2 has 1 row parted from others of the same value: S4
  Broken   rows with the same rival never share a group: broken by 1 group
             Group 1 has 2 rows that must be apart: S0, S3
  Broken   each group is within one state: broken by 1 group
             Group 1 spans 2 values
  Broken   at most 4 of kg may change group
             The plan moves 5
";
    assert_eq!(verdicts(&summary), expected);
    let object: Value = serde_json::from_str(&summary.to_json()).unwrap();
    assert_eq!(
        object["violations"][0],
        json!({"rule": "max", "column": "kg", "cluster": 1, "value": 20.0, "limit": 15.0})
    );
    assert_eq!(
        (&object["method"], &object["groups"][1]["totals"]),
        (&json!("evaluate"), &json!({"kg": 10.0}))
    );
    assert_eq!(object["groups"][1]["before"]["totals"], json!({"kg": 15.0}));
    let page = judged.to_html(&|row| format!("Data row {row}"));
    assert!(page.contains("pinned to it: Data row 3") && !page.contains(": S3"));
    assert!(page.contains("<td class=\"broken\">20</td>") && page.contains("<b>7 of 7</b> rules broken"));
}

#[test]
fn a_total_just_over_its_limit_does_not_read_as_equal_to_it() {
    let loads = [Load { name: "kg", values: &[600.0, 600.25, 0.0, 1.0, 1.0, 1.0] }];
    let data = Data::new(&LINE, 1).unwrap().with_loads(&loads).unwrap();
    let rules = Balance { loads: vec![at_most("kg", 1200.0)], ..Balance::default() };
    let labels = [0, 0, 0, 1, 1, 1];
    let model = Options::new(rules).check().unwrap().adopt(&data, &labels).unwrap().model;
    let summary = Outcome::of_evaluation(&model, data, &labels, Preparation::default()).unwrap().summary();
    assert!(verdicts(&summary).contains("has 1,200.2, over 1,200"), "{summary}");
}

#[test]
fn inserted_rows_are_judged_with_those_that_the_plan_held() {
    let limits = Options { k: Some(2), ..Options::new(Balance::default().max_size(4.0)) };
    let mut model = limits.fit(&Data::new(&LINE, 1).unwrap()).unwrap().model;
    let data = Data::new(&[1.5], 1).unwrap();
    let labels = model.place(&data).unwrap();
    let outcome = Outcome::of_assignment(&model, data, &labels, Preparation::default()).unwrap();
    assert_eq!(verdicts(&outcome.as_insertion().summary()), "  Holds    at most 4 rows a group: 3 to 4\n");
}

#[test]
fn rows_with_no_group_are_counted_drawn_and_listed() {
    let values = [0.0, 0.0, 1.0, 0.0, 9.0, 9.0, 9.0, 8.0, 50.0, 0.0];
    let data =
        Data::new(&values, 2).unwrap().with_previous(&[Some(0), Some(0), Some(1), Some(1), Some(1)]).unwrap();
    let labels = [0, 0, 1, 1, NO_GROUP];
    let fit = Options::kmeans(2).check().unwrap().adopt(&data, &labels).unwrap();
    let summary = outcome(&fit, data).summary();
    assert_eq!((summary.rows, summary.left_out, summary.moved), (5, 1, Some(1)));
    let text = summary.to_string();
    assert!(text.starts_with("kmeans: 4 rows in 2 groups") && text.contains("2 → left out: 1"), "{text}");
    let page = outcome(&fit, data).to_html(&|row| format!("S{row}"));
    assert!(page.contains("data-node=\"-1\"") && page.contains("The 1 row with no group"));
}
