//! What sets each group apart, in the input's units.

use maud::{Markup, html};

use super::{Page, cut_short};
use crate::numbers::{aligned, counted};
use crate::text::MOST_CENTRE_COLUMNS;
use crate::traits::Traits;

const MOST_CARDS: usize = 200;
const TRAITS_ON_A_CARD: usize = 5;
/// The table of every centre is left out beyond this many groups or columns.
const LARGEST_TABLE: [usize; 2] = [20, 200];

impl Page<'_> {
    pub(super) fn profiles(&self) -> Markup {
        let summary = &self.summary;
        let wide = summary.columns.len() > MOST_CENTRE_COLUMNS;
        // A few unscaled columns are a position, which the picture and the centres already give.
        let telling = summary.k > 1 && (wide || summary.preparation.scaling.is_some());
        let Some(traits) = summary.traits.as_ref().filter(|_| telling) else { return html! {} };
        let widest =
            traits.gaps.iter().flatten().fold(f64::MIN_POSITIVE, |widest, gap| gap.abs().max(widest));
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
                div.cards {
                    @for group in 0..summary.k.min(MOST_CARDS) { (self.card(traits, group, widest)) }
                }
                (cut_short(MOST_CARDS, summary.k, "groups"))
                @if wide && summary.k <= LARGEST_TABLE[0] && summary.columns.len() <= LARGEST_TABLE[1] {
                    h3 { "Every column" }
                    p.lead { "Orange is above the average, and blue below." }
                    div.scroll { (self.centre_table(traits, widest)) }
                }
            }
        }
    }

    fn card(&self, traits: &Traits, index: usize, widest: f64) -> Markup {
        let (group, node) = (&self.summary.groups[index], self.nodes.leaves[index]);
        html! {
            article.card data-node=(node) data-colour=(self.colours[node]) {
                h3 { i.swatch {} (self.title_of(index)) " " small { (counted(group.size, "row")) } }
                table {
                    thead { tr { td colspan="2" {} th { "Group" } th { "All" } } }
                    tbody { @for column in traits.leading(index, TRAITS_ON_A_CARD) {
                        @let gap = traits.gaps[index][column];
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

    fn centre_table(&self, traits: &Traits, widest: f64) -> Markup {
        let groups = &self.summary.groups;
        html! {
            table.heat {
                thead { tr {
                    th.words { "Column" }
                    th { "All" }
                    @for (group, &node) in groups.iter().zip(&self.nodes.leaves) {
                        th data-node=(node) data-colour=(self.colours[node]) { i.swatch {} (group.cluster) }
                    }
                } }
                tbody { @for (column, name) in self.summary.headings.iter().enumerate() {
                    @let cells = aligned(&self.centres_and(column, traits.average[column]), 3);
                    tr {
                        th.words scope="row" { (name) }
                        td.quiet { (cells[groups.len()]) }
                        @for (gaps, cell) in traits.gaps.iter().zip(&cells) {
                            td.(side(gaps[column])) style=(strength(gaps[column], widest)) { (cell) }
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
    format!("--by:{:.2}", gap.abs() / widest)
}
