//! The table of groups, and who moved between them.

use maud::{Markup, html};

use super::{Page, capitalised, cut_short};
use crate::numbers::{aligned, count, counted, figure};
use crate::text::MOST_CENTRE_COLUMNS;
use crate::{Cluster, GroupSummary};

const MOST_GROUPS: usize = 1000;
const MOST_MOVES: usize = 50;
const MOST_MOVED_ROWS: usize = 1000;

impl Page<'_> {
    pub(super) fn groups(&self) -> Markup {
        let summary = &self.summary;
        let groups = &summary.groups[..summary.k.min(MOST_GROUPS)];
        let weights = aligned(&groups.iter().map(|group| group.weight).collect::<Vec<_>>(), 4);
        let heaviest = groups.iter().map(|group| group.weight).fold(0.0, f64::max);
        // A limit far above every group would shrink the bars to nothing.
        let limits = groups.iter().filter_map(|group| group.max_size).filter(|&max| max <= 3.0 * heaviest);
        let longest = 1.02 * limits.fold(heaviest, f64::max);
        let shared = summary.shared_limits();
        let own_limits = shared.is_none() && groups.iter().any(|group| group.limits().is_some());
        let measures = summary.measures(MOST_GROUPS);
        let weight = summary.preparation.weight.as_deref().unwrap_or("Weight");
        let heading =
            |text: &String| if summary.headings.contains(text) { text.clone() } else { capitalised(text) };
        html! {
            section #groups {
                h2 { "The groups" }
                p.lead {
                    @if let Some(limits) = &shared {
                        "Allowed in a group: " (limits)
                        @if summary.weighted { " by weight" } @else { " rows" } ". "
                    }
                    @if shared.is_some() || own_limits { "Marks on the bars show the limits. " }
                    "The radius reaches from the centre to the farthest row"
                    @if summary.preparation.scaling.is_some() { ", in scaled units" } "."
                }
                div.scroll { table {
                    thead { tr {
                        th.words { "Group" }
                        th { "Rows" }
                        @if summary.weighted { th { (weight) } }
                        th.gauge {}
                        @if own_limits { th { "Limits" } }
                        @for field in &measures { th { (heading(&field.heading)) } }
                    } }
                    tbody { @for (index, group) in groups.iter().enumerate() {
                        @let node = self.nodes.leaves[index];
                        tr data-node=(node) data-colour=(self.colours[node]) {
                            th.words scope="row" { i.swatch {} (group.cluster) }
                            td { (count(group.size)) }
                            @if summary.weighted { td { (weights[index]) } }
                            td.gauge { (gauge(group, longest)) }
                            @if own_limits { td { (group.limits().unwrap_or_default()) } }
                            @for field in &measures { td { (field.cells[index]) } }
                        }
                    } }
                    (self.averages(1 + usize::from(own_limits) + measures.len()))
                } }
                (cut_short(groups.len(), summary.k, "groups"))
            }
        }
    }

    /// The table's last line, which has `cells` cells after the sizes.
    fn averages(&self, cells: usize) -> Markup {
        let summary = &self.summary;
        let traits = summary.traits.as_ref().filter(|_| summary.columns.len() <= MOST_CENTRE_COLUMNS);
        let averages = traits.map_or(&[][..], |traits| &traits.average);
        let in_line = |column: usize| aligned(&self.centres_and(column, averages[column]), 4).pop();
        html! {
            tfoot { tr {
                th.words scope="row" { "All" }
                td { (count(summary.placed())) }
                @if summary.weighted {
                    td { (figure(summary.groups.iter().map(|group| group.weight).sum())) }
                }
                td colspan=(cells - averages.len()) {}
                @for average in (0..averages.len()).filter_map(in_line) { td { (average) } }
            } }
        }
    }

    /// One column of the groups' centres and then its average, so that they can share their decimals.
    pub(super) fn centres_and(&self, column: usize, average: f64) -> Vec<f64> {
        self.summary.groups.iter().map(|group| group.center[column]).chain([average]).collect()
    }

    pub(super) fn moves(&self, row_name: &dyn Fn(usize) -> String) -> Markup {
        let (outcome, summary) = (self.outcome, &self.summary);
        let (Some(moves), Some(moved), Some(upheaval)) = (&summary.moves, summary.moved, summary.upheaval())
        else {
            return html! {};
        };
        let rows = (0..outcome.data.rows()).filter_map(|row| Some((row, outcome.left(row)?)));
        let pair = |from: &Cluster, to: &Cluster| html! { td.words { (from) } td.words { (to) } };
        html! {
            section #moves {
                h2 { "Who moved" }
                p.lead { "Changed group: " (upheaval) "." }
                @if moved > 0 {
                    table.narrow {
                        thead { tr { th.words { "From" } th.words { "To" } th { "Rows" } } }
                        tbody { @for step in moves.iter().take(MOST_MOVES) {
                            tr { (pair(&step.from, &step.to)) td { (count(step.rows)) } }
                        } }
                    }
                    (cut_short(MOST_MOVES, moves.len(), "pairs of groups"))
                    details open[moved <= 20] {
                        summary { "The " (counted(moved, "row")) " that moved" }
                        table.narrow {
                            thead { tr { th.words { "Row" } th.words { "From" } th.words { "To" } } }
                            tbody { @for (row, from) in rows.take(MOST_MOVED_ROWS) {
                                tr {
                                    td.words { (row_name(row)) }
                                    @let to = outcome.labels[row] as usize;
                                    (pair(&outcome.cluster(from), &outcome.cluster(to)))
                                }
                            } }
                        }
                        (cut_short(MOST_MOVED_ROWS, moved as usize, "rows"))
                    }
                }
            }
        }
    }
}

/// A bar for a group's weight, with marks at its limits.
fn gauge(group: &GroupSummary, longest: f64) -> Markup {
    let share = |value: f64| format!("--at:{:.1}%", 100.0 * value / longest.max(f64::MIN_POSITIVE));
    let limits = [group.min_size, group.max_size].into_iter().flatten();
    html! {
        div.track {
            i.bar style=(share(group.weight)) {}
            @for limit in limits.filter(|&limit| limit > 0.0 && limit <= longest) {
                i.limit style=(share(limit)) {}
            }
        }
    }
}
