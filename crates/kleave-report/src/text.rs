//! The short text for a terminal.

use std::fmt::{self, Display, Formatter};

use unicode_width::UnicodeWidthStr;

use crate::numbers::{aligned, count, fixed};
use crate::preparation::{Fact, list};
use crate::{GroupSummary, Summary, Survey};

/// More groups than this would push the rest off the screen.
const MOST_GROUPS: usize = 40;
const MOST_NAMES: usize = 30;
const MOST_MOVES: usize = 12;
/// Beyond this many columns, what sets a group apart says more than its centre does.
pub(crate) const MOST_CENTRE_COLUMNS: usize = 3;

/// One column of a table.
pub(crate) struct Field {
    pub heading: String,
    pub cells: Vec<String>,
    pub numeric: bool,
}

impl Field {
    fn numbers(heading: impl Into<String>, cells: impl IntoIterator<Item = String>) -> Self {
        Self { heading: heading.into(), cells: cells.into_iter().collect(), numeric: true }
    }

    fn words(heading: &str, cells: impl IntoIterator<Item = String>) -> Self {
        Self { numeric: false, ..Self::numbers(heading, cells) }
    }
}

impl Summary {
    /// The columns of the table of groups that follow the name and the size, for the first `most`.
    pub(crate) fn measures(&self, most: usize) -> Vec<Field> {
        let groups = &self.groups[..self.k.min(most)];
        let column = |value: &dyn Fn(&GroupSummary) -> f64| groups.iter().map(value).collect::<Vec<_>>();
        let mut fields = Vec::new();
        if self.links.is_some() {
            let counts = |value: fn(&GroupSummary) -> Option<u64>| groups.iter().filter_map(value).map(count);
            fields.push(Field::numbers("pieces", counts(|group| group.pieces)));
            fields.push(Field::numbers("border nodes", counts(|group| group.border_nodes)));
        }
        let radius = if self.is_geographic() { "radius km" } else { "radius" };
        fields.push(Field::numbers(radius, aligned(&column(&|group| group.radius), 3)));
        if self.columns.len() <= MOST_CENTRE_COLUMNS {
            fields.extend(self.headings.iter().enumerate().map(|(index, name)| {
                let values = column(&|group| group.center[index]);
                let degrees = || values.iter().map(|&value| fixed(value, 4)).collect();
                Field::numbers(name, if self.is_geographic() { degrees() } else { aligned(&values, 4) })
            }));
        }
        fields
    }

    fn table(&self, most: usize) -> Vec<Field> {
        let groups = &self.groups[..self.k.min(most)];
        let mut fields = vec![
            Field::words("cluster", groups.iter().map(|group| group.cluster.to_string())),
            Field::numbers("size", groups.iter().map(|group| count(group.size))),
        ];
        if self.weighted {
            let weights: Vec<_> = groups.iter().map(|group| group.weight).collect();
            fields.push(Field::numbers("weight", aligned(&weights, 4)));
        }
        if self.shared_limits().is_none() && self.groups.iter().any(|group| group.limits().is_some()) {
            fields.push(Field::numbers("limits", groups.iter().map(|g| g.limits().unwrap_or_default())));
        }
        fields.extend(self.measures(most));
        if let Some(traits) = self.traits.as_ref().filter(|_| self.columns.len() > MOST_CENTRE_COLUMNS) {
            let describe = |(index, group): (usize, &GroupSummary)| {
                let mention = |column: usize| {
                    let pair = aligned(&[group.center[column], traits.average[column]], 3);
                    format!("{} {} ({})", self.headings[column], pair[0], pair[1])
                };
                traits.leading(index, 3).into_iter().map(mention).collect::<Vec<_>>().join(", ")
            };
            fields.push(Field::words("stands out by (average)", groups.iter().enumerate().map(describe)));
        }
        fields
    }

    /// The limits, if every group has the same.
    pub(crate) fn shared_limits(&self) -> Option<String> {
        let first = self.groups.first()?;
        let same =
            |group: &GroupSummary| (group.min_size, group.max_size) == (first.min_size, first.max_size);
        first.limits().filter(|_| self.groups.iter().all(same))
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}: {}", self.method, self.headline())?;
        let mut facts = self.preparation.facts(&self.columns, self.is_geographic(), MOST_NAMES);
        facts.extend(self.shared_limits().map(|limits| ("Limits", limits + " a group")));
        facts.extend(self.findings());
        if let Some(moves) = self.moves.as_ref().filter(|moves| !moves.is_empty()) {
            let steps = moves.iter().map(|step| format!("{} → {}: {}", step.from, step.to, count(step.rows)));
            facts.push(("Moves", list(steps.collect(), MOST_MOVES)));
        }
        write_facts(out, &facts)?;
        let shown = if self.k > MOST_GROUPS { MOST_GROUPS / 2 } else { self.k };
        write_table(out, &self.table(shown))?;
        if shown < self.k {
            writeln!(out, "… and {} more groups, which --json lists", count((self.k - shown) as u64))?;
        }
        Ok(())
    }
}

impl Survey {
    pub(crate) fn table(&self) -> Vec<Field> {
        let column = |value: fn(&kleave::Level) -> f64| self.levels.iter().map(value).collect::<Vec<_>>();
        let silhouettes = self.levels.iter().map(|level| level.silhouette.map(|score| fixed(score, 3)));
        vec![
            Field::numbers("k", self.levels.iter().map(|level| level.k.to_string())),
            Field::numbers("SSE", aligned(&column(|level| level.sse), 4)),
            Field::numbers("silhouette", silhouettes.map(Option::unwrap_or_default)),
            Field::numbers("smallest", aligned(&column(|level| level.smallest), 4)),
            Field::numbers("largest", aligned(&column(|level| level.largest), 4)),
        ]
    }
}

impl Display for Survey {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}: {}", self.method, self.headline())?;
        let mut facts = self.preparation.facts(&self.columns, self.is_geographic(), MOST_NAMES);
        facts.extend(self.clearest().map(|k| ("Clearest", format!("k = {k} has the highest silhouette"))));
        write_facts(out, &facts)?;
        write_table(out, &self.table())
    }
}

fn write_facts(out: &mut Formatter, facts: &[Fact]) -> fmt::Result {
    facts.iter().try_for_each(|(heading, text)| writeln!(out, "  {heading:<9}{}", printable(text)))?;
    writeln!(out)
}

fn write_table(out: &mut Formatter, fields: &[Field]) -> fmt::Result {
    let mut lines = vec![String::new(); 1 + fields[0].cells.len()];
    for field in fields {
        let cells: Vec<_> = [&field.heading].into_iter().chain(&field.cells).map(|c| printable(c)).collect();
        let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(&cells) {
            let padding = " ".repeat(width - cell.width());
            line.extend(if field.numeric { ["  ", &padding, cell] } else { ["  ", cell, &padding] });
        }
    }
    lines.iter().try_for_each(|line| writeln!(out, "{}", line.trim_end()))
}

/// A name from a file must not be able to send commands to the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
