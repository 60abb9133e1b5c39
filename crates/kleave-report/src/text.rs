//! The short text for a terminal.

use std::fmt::{self, Display, Formatter};

use unicode_width::UnicodeWidthStr;

use crate::fields::{Field, MOST_CENTRE_COLUMNS};
use crate::numbers::{aligned, count};
use crate::preparation::{Fact, list};
use crate::{GroupSummary, RuleSummary, Summary, Survey};

/// More groups than this would push the rest off the screen.
const MOST_GROUPS: usize = 40;
const MOST_NAMES: usize = 30;
const MOST_MOVES: usize = 12;
const MOST_BREACHES: usize = 5;

impl Summary {
    fn table(&self, most: usize) -> Vec<Field> {
        let groups: Vec<_> = self.groups.iter().take(most).collect();
        let mut fields = vec![Field::words("cluster", groups.iter().map(|group| group.cluster.to_string()))];
        fields.extend(self.sizes(&groups, "size"));
        fields.extend(self.measures(&groups));
        if let Some(traits) = self.traits.as_ref().filter(|_| self.columns.len() > MOST_CENTRE_COLUMNS) {
            let describe = |group: &GroupSummary| {
                let mention = |column: usize| {
                    let pair = aligned(&[group.center[column], traits.average[column]], 3);
                    format!("{} {} ({})", self.headings[column], pair[0], pair[1])
                };
                group.leading(3).into_iter().map(mention).collect::<Vec<_>>().join(", ")
            };
            fields.push(Field::words("stands out by (average)", groups.into_iter().map(describe)));
        }
        fields
    }
}

impl RuleSummary {
    /// A line for the rule, and one for each of the first groups that break it.
    fn facts(&self) -> Vec<Fact> {
        let mut facts = vec![(
            if self.holds { "Holds" } else { "Broken" },
            if self.found.is_empty() { self.rule.clone() } else { format!("{}: {}", self.rule, self.found) },
        )];
        facts.extend(self.breaches.iter().take(MOST_BREACHES).map(|breach| ("", format!("  {breach}"))));
        if self.breaches.len() > MOST_BREACHES {
            let rest = count((self.breaches.len() - MOST_BREACHES) as u64);
            facts.push(("", format!("  and {rest} more, which --json lists")));
        }
        facts
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}: {}", self.method, self.headline())?;
        let mut facts = self.reading(MOST_NAMES);
        facts.extend(self.rules.iter().flat_map(RuleSummary::facts));
        facts.extend(self.findings(&self.grouping()));
        if let Some(moves) = self.moves.as_ref().filter(|moves| !moves.is_empty()) {
            let steps = moves
                .iter()
                .map(|step| format!("{} → {}: {}", step.from, step.destination(), count(step.rows)));
            facts.push(("Moves", list(steps, MOST_MOVES)));
        }
        facts.extend(
            self.preparation
                .naming_advice()
                .map(|advice| ("Report", format!("rows go by their numbers; {advice}"))),
        );
        write_facts(out, &facts)?;
        let shown = if self.k > MOST_GROUPS { MOST_GROUPS / 2 } else { self.k };
        write_table(out, &self.table(shown))?;
        if let Some(changes) = self.changes(shown) {
            writeln!(out, "\n  Before → after")?;
            write_table(out, &changes)?;
        }
        if shown < self.k {
            writeln!(out, "… and {} more groups, which --json lists", count((self.k - shown) as u64))?;
        }
        Ok(())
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
