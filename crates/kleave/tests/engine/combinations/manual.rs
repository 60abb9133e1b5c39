//! The manual's table of what does not combine is the engine's.

use kleave::Feature;

#[test]
fn the_manual_lists_every_conflict() {
    let row = |(feature, others): &(Feature, &[Feature])| {
        let names: Vec<_> = others.iter().map(|other| other.name()).collect();
        format!("| {} | {} |\n", feature.name(), names.join("; "))
    };
    let table: String = Feature::conflicts().iter().map(row).collect();
    let page = include_str!("../../../../../docs/choosing.md").replace('\r', "");
    assert!(page.ends_with(&format!("|---|---|\n{table}")), "docs/choosing.md should end with:\n{table}");
}
