//! What sets each group apart, in the input's units.

use maud::{Html, html};

use super::{Page, cut_short};
use crate::GroupSummary;
use crate::fields::MOST_CENTRE_COLUMNS;
use crate::numbers::{aligned, counted};
use crate::traits::Traits;

const MOST_CARDS: usize = 200;
const TRAITS_ON_A_CARD: usize = 5;
/// The table of every centre is left out beyond this many groups or columns.
const LARGEST_TABLE: [usize; 2] = [20, 200];

impl Page<'_> {
    pub(super) fn profiles(&self) -> Html {
        let summary = &self.summary;
        let wide = summary.columns.len() > MOST_CENTRE_COLUMNS;
        // A few unscaled columns are a position, which the picture and the centres already give.
        let telling = summary.k > 1 && (wide || summary.preparation.scaling.is_some());
        let Some(traits) = summary.traits.as_ref().filter(|_| telling) else { return html! {} };
        // A few odd rows in a group of their own must not flatten the bars of all the others.
        let widest = |group: &GroupSummary| {
            group.gaps.iter().fold(f64::MIN_POSITIVE, |widest, gap| gap.abs().max(widest))
        };
        let mut widths: Vec<_> = summary.groups.iter().map(widest).collect();
        widths.sort_by(f64::total_cmp);
        let widest = widths[summary.k - 1].min(1.5 * widths[summary.k / 2]);
        let [own, others] = self.levels.listed(MOST_CARDS);
        let logs =
            self.outcome.model.columns().is_some_and(|columns| columns.iter().any(|column| column.log));
        html! {
            section #profiles {
                h2 { "What sets each group apart" }
                p.lead {
                    "The columns in which a group’s centre lies farthest above or below the average "
                    "of all rows."
                    @if logs {
                        " Both are averaged on the logarithmic scale, so a few large values count for little."
                    }
                }
                div.cards data-groups {
                    @for (group, &node) in own.iter().enumerate() { (self.card(traits, node, Some(group), widest)) }
                    @for &node in &others { (self.card(traits, node, None, widest)) }
                }
                @if summary.k > MOST_CARDS { p.lead.coarse { "Levels of up to " (MOST_CARDS) " groups have a card for each." } }
                (cut_short(MOST_CARDS, summary.k, "groups"))
                @if wide && summary.k <= LARGEST_TABLE[0] && summary.columns.len() <= LARGEST_TABLE[1] {
                    h3 { "Every column" }
                    p.lead { "Orange is above the average, and blue below." }
                    div.scroll { (self.centre_table(traits, widest)) }
                }
            }
        }
    }

    /// `own` is the node's place among the fit's groups. Other cards wait for the slider.
    fn card(&self, traits: &Traits, node: usize, own: Option<usize>, widest: f64) -> Html {
        let Some(group) = self.levels.figures(node) else { return html! {} };
        html! {
            article.card.away[own.is_none()] data-node=(node) data-colour=(self.colours[node]) {
                h3 {
                    i.swatch {}
                    @if self.outcome.model.names().is_none() { "Group " }
                    span.name { @if own.is_some() { (group.cluster) } }
                    " " small { (counted(group.size, "row")) }
                }
                table {
                    thead { tr { td colspan="2" {} th { "Group" } th { "All" } } }
                    tbody { @for column in group.leading(TRAITS_ON_A_CARD) {
                        @let gap = group.gaps[column];
                        @let pair = aligned(&[group.center[column], traits.average[column]], 3);
                        tr {
                            th.words scope="row" { (self.summary.headings[column]) }
                            td.swing { i.(side(gap)) style=(strength(gap, widest)) {} }
                            td { (pair[0]) }
                            td.quiet { (pair[1]) }
                        }
                    } }
                }
            }
        }
    }

    fn centre_table(&self, traits: &Traits, widest: f64) -> Html {
        let nodes = self.levels.listed(LARGEST_TABLE[0]).concat();
        let (groups, k) = (self.levels.of(&nodes), self.summary.k);
        html! {
            table.heat {
                thead { tr data-groups {
                    th.words { "Column" }
                    th { "All" }
                    @for (index, (group, &node)) in groups.iter().zip(&nodes).enumerate() {
                        th.away[index >= k] data-node=(node) data-colour=(self.colours[node]) {
                            i.swatch {} span.name { @if index < k { (group.cluster) } }
                        }
                    }
                } }
                tbody { @for (column, name) in self.summary.headings.iter().enumerate() {
                    @let centres = groups.iter().map(|group| group.center[column]);
                    @let cells = aligned(&centres.chain([traits.average[column]]).collect::<Vec<_>>(), 3);
                    tr data-groups {
                        th.words scope="row" { (name) }
                        td.quiet { (cells[groups.len()]) }
                        @for (index, (group, node)) in groups.iter().zip(&nodes).enumerate() {
                            @let gap = group.gaps[column];
                            td.(side(gap)).away[index >= k] data-node=(node) style=(strength(gap, widest)) { (cells[index]) }
                        }
                    }
                } }
            }
        }
    }
}

fn side(gap: f64) -> &'static str {
    if gap < 0.0 { "below" } else { "above" }
}

fn strength(gap: f64, widest: f64) -> String {
    format!("--by:{:.2}", (gap.abs() / widest).min(1.0))
}
