//! Every rule, and whether it holds.

use maud::{Html, html};

use super::Page;
use crate::numbers::count;
use crate::outcome::Origin;

const MOST_BREACHES: usize = 100;

impl Page<'_> {
    pub(super) fn rules(&self) -> Html {
        let summary = &self.summary;
        html! {
            @if !summary.rules.is_empty() {
                section #rules .final {
                    h2 { "The rules" }
                    @if self.outcome.origin == Origin::Insertion {
                        p.lead { "These count the rows that the plan held already, as well as the new ones." }
                    } @else if self.outcome.origin == Origin::Assignment {
                        p.lead { "These are the rules of the earlier fit. They did not bind these rows, and count them alone." }
                    }
                    table {
                        thead { tr { td {} th.words { "Rule" } th.words { "Found" } } }
                        tbody { @for rule in &summary.rules {
                            tr {
                                @if rule.holds { td.words.holds { "✓ Holds" } } @else { td.words.broken { "Broken" } }
                                th.words scope="row" { (rule.rule) }
                                td.words {
                                    (rule.found)
                                    @if !rule.holds { ul {
                                        @for breach in rule.breaches.iter().take(MOST_BREACHES) { li { (breach) } }
                                        @if rule.breaches.len() > MOST_BREACHES {
                                            li { "and " (count((rule.breaches.len() - MOST_BREACHES) as u64)) " more" }
                                        }
                                    } }
                                }
                            }
                        } }
                    }
                }
            }
        }
    }
}
