//! Each group before and after, and who came and went.

use maud::{Html, html};

use super::groups::{MOST_GROUPS, cell, heading};
use super::{Page, cut_short};
use crate::numbers::{count, counted};

const MOST_ROWS: usize = 1000;
/// Longer lists start closed.
const MOST_OPEN: usize = 20;

impl Page<'_> {
    pub(super) fn changes(&self) -> Html {
        let summary = &self.summary;
        let Some(fields) = summary.changes(MOST_GROUPS) else { return html! {} };
        let [own, _] = self.levels.listed(MOST_GROUPS);
        html! {
            section #changes .final {
                h2 { "Before and after" }
                p.lead { "The earlier groups are measured on today’s rows. New rows were in none of them." }
                div.scroll { table {
                    thead { tr { th.words { "Group" } @for field in &fields[1..] { (heading(field)) } } }
                    tbody { @for (index, name) in fields[0].cells.iter().enumerate() {
                        @let node = own.get(index);
                        tr data-node=[node] data-colour=[node.map(|&node| self.colours[node])] {
                            @if node.is_some() { (self.name_cell(Some(index))) }
                            @else { th.words scope="row" { (name) " " small { "dissolved" } } }
                            @for field in &fields[1..] { (cell(field, index, false)) }
                        }
                    } }
                } }
                (cut_short(MOST_GROUPS, summary.k.max(summary.dissolved.len()), "groups"))
            }
            (self.moves())
        }
    }

    fn moves(&self) -> Html {
        let (outcome, summary) = (self.outcome, &self.summary);
        let rows = || 0..outcome.data.rows();
        let now = |row: usize| {
            outcome.group(row).map_or("left out".into(), |group| outcome.cluster(group).to_string())
        };
        let moves = summary.moves.as_deref().unwrap_or_default();
        let pairs = moves.iter().map(|step| [step.from.to_string(), step.destination(), count(step.rows)]);
        let moved = rows().filter_map(|row| {
            let from = outcome.cluster(outcome.left(row)?);
            Some([(self.row_name)(row), from.to_string(), now(row)])
        });
        let new = rows().filter(|&row| outcome.is_new(row)).map(|row| [(self.row_name)(row), now(row)]);
        let [moved_rows, new_rows] = [summary.moved, summary.new_rows].map(Option::unwrap_or_default);
        html! {
            section #moves .final {
                h2 { "Who came and went" }
                p.lead { "Changed group: " (summary.upheaval().unwrap_or_default()) "." }
                @let all = moves.len() as u64;
                (list("pairs", &format!("The moves between {} of groups", counted(all, "pair")), all, ["From", "To", "Rows"], pairs))
                (list("moved", &format!("The {} that moved", counted(moved_rows, "row")), moved_rows, ["Row", "From", "To"], moved))
                (list("new", &format!("The {}", counted(new_rows, "new row")), new_rows, ["Row", "To"], new))
            }
        }
    }

    pub(super) fn left_out(&self) -> Html {
        let (outcome, all) = (self.outcome, self.summary.left_out);
        let rows = (0..outcome.data.rows()).filter(|&row| outcome.group(row).is_none());
        html! {
            @if all > 0 {
                section {
                    h2 { "Left out" }
                    (list("left-out", &format!("The {} with no group", counted(all, "row")), all, ["Row"], rows.map(|row| [(self.row_name)(row)])))
                }
            }
        }
    }
}

fn list<const N: usize>(
    id: &str,
    title: &str,
    all: u64,
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Html {
    html! {
        @if all > 0 {
            details id=(id) open[all as usize <= MOST_OPEN] {
                summary { (title) }
                table.narrow {
                    thead { tr { @for heading in headings { th.words { (heading) } } } }
                    tbody { @for row in rows.take(MOST_ROWS) { tr { @for cell in row { td.words { (cell) } } } } }
                }
                (cut_short(MOST_ROWS, all as usize, "lines"))
            }
        }
    }
}
