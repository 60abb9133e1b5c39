//! The columns of the tables of groups, which the terminal and the page share.

use crate::group::{Before, ByName, Limits};
use crate::numbers::{aligned, count, fixed, percent};
use crate::preparation::list;
use crate::{GroupSummary, Summary, Survey};

/// Beyond this many columns, what sets a group apart says more than its centre does.
pub(crate) const MOST_CENTRE_COLUMNS: usize = 3;
const MOST_SHARES: usize = 3;

/// One column of a table.
pub(crate) struct Field {
    pub heading: String,
    pub cells: Vec<String>,
    pub numeric: bool,
    /// Whether the heading is ours. The user's own keep their case.
    pub is_ours: bool,
    /// The rules that bear on it, and their column, as a [`crate::Violation`] names them.
    pub rules: (&'static [&'static str], Option<String>),
}

impl Field {
    pub fn numbers(heading: impl Into<String>, cells: impl IntoIterator<Item = String>) -> Self {
        let (heading, cells) = (heading.into(), cells.into_iter().collect());
        Self { heading, cells, numeric: true, is_ours: true, rules: (&[], None) }
    }

    pub fn words(heading: impl Into<String>, cells: impl IntoIterator<Item = String>) -> Self {
        Self { numeric: false, ..Self::numbers(heading, cells) }
    }

    fn theirs(self) -> Self {
        Self { is_ours: false, ..self }
    }

    fn under(self, rules: &'static [&'static str], column: Option<&String>) -> Self {
        Self { rules: (rules, column.cloned()), ..self }
    }
}

const SIZE_RULES: &[&str] = &["min_size", "max_size"];

impl Summary {
    /// The rows and, with weights, the weight of these groups.
    pub(crate) fn sizes(&self, groups: &[&GroupSummary], rows: &str) -> Vec<Field> {
        let sizes = Field::numbers(rows, groups.iter().map(|group| count(group.size)));
        if !self.weighted {
            return vec![sizes.under(&["min_size", "max_size", "min", "max"], Some(&"rows".into()))];
        }
        let weights = aligned(&groups.iter().map(|group| group.weight).collect::<Vec<_>>(), 4);
        vec![
            sizes.under(&["min", "max"], Some(&"rows".into())),
            Field::numbers("weight", weights).under(SIZE_RULES, None),
        ]
    }

    /// The columns that follow the sizes.
    pub(crate) fn measures(&self, groups: &[&GroupSummary]) -> Vec<Field> {
        let column = |value: &dyn Fn(&GroupSummary) -> f64| {
            groups.iter().map(|group| value(group)).collect::<Vec<_>>()
        };
        // Limits that all groups share are stated once, among the rules.
        let own_limits = |heading: String, of: &dyn Fn(&GroupSummary) -> Limits| {
            let differ = self.groups.iter().any(|group| of(group) != of(&self.groups[0]));
            differ.then(|| {
                Field::numbers(heading, groups.iter().map(|group| of(group).text().unwrap_or_default()))
            })
        };
        let (first, mut fields) = (&self.groups[0], Vec::new());
        fields.extend(own_limits("limits".into(), &GroupSummary::limits));
        for (index, name) in first.totals.names().enumerate() {
            let totals = aligned(&column(&|group| group.totals.0[index].1), 4);
            // The weight has a column already.
            let is_new = !self.weighted || name != self.weight_name();
            fields.extend(
                is_new.then(|| Field::numbers(name, totals).theirs().under(&["min", "max"], Some(name))),
            );
            let limits = |group: &GroupSummary| group.load_limits.get(index).copied().unwrap_or_default();
            fields.extend(own_limits(format!("limits on {name}"), &limits));
        }
        for (index, name) in first.means.names().enumerate() {
            let means = aligned(&column(&|group| group.means.0[index].1.unwrap_or(0.0)), 4);
            let known = groups.iter().zip(means).map(|(group, mean)| group.means.0[index].1.map(|_| mean));
            fields.push(Field::numbers(format!("mean {name}"), known.map(Option::unwrap_or_default)));
        }
        if self.links.is_some() {
            let counts =
                |value: fn(&&GroupSummary) -> Option<u64>| groups.iter().filter_map(value).map(count);
            fields.push(Field::numbers("pieces", counts(|group| group.pieces)).under(&["connected"], None));
            fields.push(Field::numbers("border nodes", counts(|group| group.border_nodes)));
        }
        let [mean, radius] = self.distance_headings();
        fields.push(Field::numbers(mean, aligned(&column(&|group| group.mean_distance), 3)));
        fields.push(
            Field::numbers(radius, aligned(&column(&|group| group.radius), 3)).under(&["max_radius"], None),
        );
        for (index, name) in first.shares.names().enumerate() {
            fields.push(
                Field::words(name, groups.iter().map(|group| commonest(&group.shares.0[index].1))).theirs(),
            );
        }
        if first.center_id.is_some() {
            fields.push(Field::words("centre row", groups.iter().map(|group| group.centre_name())));
        }
        fields.extend(self.centre_headings().iter().enumerate().map(|(index, name)| {
            let values = column(&|group| group.center[index]);
            let degrees = || values.iter().map(|&value| fixed(value, 4)).collect();
            Field::numbers(name, if self.is_geographic() { degrees() } else { aligned(&values, 4) }).theirs()
        }));
        fields
    }

    /// The columns of the centres, if they are few enough for the table.
    pub(crate) fn centre_headings(&self) -> &[String] {
        if self.headings.len() <= MOST_CENTRE_COLUMNS { &self.headings } else { &[] }
    }

    fn distance_headings(&self) -> [&'static str; 2] {
        if self.unit.is_empty() { ["mean distance", "radius"] } else { ["mean km", "radius km"] }
    }

    /// With earlier groups, "before → after" for the first `most` groups and those that were dissolved.
    pub(crate) fn changes(&self, most: usize) -> Option<Vec<Field>> {
        let groups = self.groups.iter().take(most).chain(self.dissolved.iter().take(most));
        let changes =
            groups.map(|group| Some((group, group.change.as_ref()?))).collect::<Option<Vec<_>>>()?;
        let compare = |heading: &str, digits: usize, value: &dyn Fn(&Before) -> f64| {
            let pairs =
                changes.iter().flat_map(|&(group, change)| [value(&change.before), value(&group.into())]);
            let texts = aligned(&pairs.collect::<Vec<_>>(), digits);
            let cells = texts.as_chunks().0.iter().map(|[before, after]| format!("{before} → {after}"));
            Field::numbers(heading, cells)
        };
        let mut fields = vec![
            Field::words("cluster", changes.iter().map(|(group, _)| group.cluster.to_string())),
            compare("rows", 4, &|group| group.size as f64),
        ];
        fields.extend(self.weighted.then(|| compare(self.weight_name(), 4, &|group| group.weight).theirs()));
        for (index, name) in self.groups[0].totals.names().enumerate() {
            fields.push(compare(name, 4, &|group| group.totals.0[index].1).theirs());
        }
        fields.push(compare(self.distance_headings()[0], 3, &|group| group.mean_distance));
        fields.extend(self.links.map(|_| compare("pieces", 4, &|group| group.pieces.unwrap_or(0) as f64)));
        fields.extend([
            Field::numbers("came", changes.iter().map(|(_, change)| count(change.came))),
            Field::numbers("went", changes.iter().map(|(_, change)| count(change.went))),
            Field::numbers("new", changes.iter().map(|(_, change)| count(change.new_rows))),
        ]);
        Some(fields)
    }
}

impl GroupSummary {
    fn centre_name(&self) -> String {
        match &self.center_id {
            Some(serde_json::Value::String(id)) => id.clone(),
            Some(number) => number.to_string(),
            None => String::new(),
        }
    }
}

/// "retail 62%, trade 30%, (blank) 5% and 2 more"
pub(crate) fn commonest(shares: &ByName<f64>) -> String {
    let describe = |(text, share): &(String, f64)| {
        format!("{} {}", if text.is_empty() { "(blank)" } else { text }, percent(*share))
    };
    list(shares.0.iter().map(describe), MOST_SHARES)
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
