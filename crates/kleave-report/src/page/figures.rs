//! The few figures that sum up a grouping, under the picture.

use maud::{Html, html};

use super::Page;
use crate::numbers::{count, figure, percent, rounded, span};
use crate::summary::Grouping;

/// A value, what it means, and whether it is bad news.
type KeyFigure = (String, String, bool);

impl Page<'_> {
    pub(super) fn figures(&self) -> Html {
        html! {
            ul.figures {
                @for (value, meaning, is_bad) in self.key_figures(&self.summary.grouping()) {
                    li.broken[is_bad] { b { (value) } " " (meaning) }
                }
            }
        }
    }

    pub(super) fn key_figures(&self, grouping: &Grouping) -> Vec<KeyFigure> {
        let (summary, groups) = (&self.summary, &grouping.groups);
        let mut figures = Vec::new();
        let mut add = |value: String, meaning: &str| figures.push((value, meaning.to_owned(), false));
        add(count(groups.len() as u64), if groups.len() == 1 { "group" } else { "groups" });
        add(grouping.sizes(), "rows in a group");
        if summary.weighted {
            add(
                span(groups.iter().map(|group| group.weight), figure),
                &format!("{} in a group", summary.weight_name()),
            );
        }
        let loads = groups[0].totals.names().take(groups[0].load_limits.len()).enumerate();
        for (index, name) in loads {
            add(
                span(groups.iter().map(|group| group.totals.0[index].1), figure),
                &format!("{name} in a group"),
            );
        }
        if summary.traits.is_none() {
            let unit = self.outcome.unit();
            add(rounded(grouping.mean_distance, 3) + unit, "mean distance");
            add(rounded(grouping.largest_distance(), 3) + unit, "largest distance");
        }
        if let Some((traits, sse)) = summary.traits.as_ref().zip(grouping.sse) {
            add(percent(traits.explained(sse)), "of the variation lies between groups");
        }
        if let Some(moved) = summary.moved {
            add(count(moved), "changed group");
        }
        if let Some((cut, all)) = grouping.cut_links.zip(summary.links) {
            add(format!("{} of {}", count(cut), count(all)), "links cut");
        }
        for (rows, meaning) in
            [(summary.left_out, "left out"), (summary.preparation.unplaced, "could not be placed")]
        {
            if rows > 0 {
                add(count(rows), meaning);
            }
        }
        if grouping.is_final && !summary.rules.is_empty() {
            let (broken, all) =
                (summary.rules.iter().filter(|rule| !rule.holds).count(), summary.rules.len());
            let (rules, meaning) = if broken > 0 { (broken, "rules broken") } else { (all, "rules hold") };
            figures.push((format!("{rules} of {all}"), meaning.into(), broken > 0));
        }
        figures
    }
}
