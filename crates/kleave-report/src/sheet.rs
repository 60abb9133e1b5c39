//! The groups as a table of plain values, for a workbook or a data frame.

use crate::fields::commonest;
use crate::{Cells, Change, Cluster, GroupSummary, Summary};

/// One column of the table of groups, with a cell for each group.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupColumn {
    /// Its heading, which no other column has.
    pub name: String,
    /// Its cells.
    pub values: Cells,
}

impl Summary {
    /// The figures of the groups, unrounded and named as in the JSON where they can be.
    pub fn group_columns(&self) -> Vec<GroupColumn> {
        let mut sheet = Sheet { groups: &self.groups, columns: Vec::new() };
        let first = &self.groups[0];
        sheet.numbers("cluster", |group| match group.cluster {
            Cluster::Number(number) => Some(number as f64),
            Cluster::Name(_) => None,
        });
        if sheet.columns.is_empty() {
            sheet.texts("cluster", |group| group.cluster.to_string());
        }
        sheet.numbers("size", |group| Some(group.size as f64));
        sheet.numbers("weight", |group| self.weighted.then_some(group.weight));
        sheet.numbers("min_size", |group| group.min_size);
        sheet.numbers("max_size", |group| group.max_size);
        for (index, name) in first.totals.names().enumerate() {
            sheet.numbers(name, |group| Some(group.totals.0[index].1));
            sheet.numbers(&format!("min_{name}"), |group| group.load_limits.get(index)?.min);
            sheet.numbers(&format!("max_{name}"), |group| group.load_limits.get(index)?.max);
        }
        for (index, name) in first.means.names().enumerate() {
            sheet.numbers(&format!("mean_{name}"), |group| group.means.0[index].1);
        }
        for (index, name) in first.shares.names().enumerate() {
            sheet.texts(name, |group| commonest(&group.shares.0[index].1));
        }
        sheet.numbers("mean_distance", |group| Some(group.mean_distance));
        sheet.numbers("radius", |group| Some(group.radius));
        sheet.numbers("pieces", |group| Some(group.pieces? as f64));
        sheet.numbers("border_nodes", |group| Some(group.border_nodes? as f64));
        sheet.numbers("center_id", |group| group.center_id.as_ref()?.as_f64());
        if first.center_id.as_ref().is_some_and(|id| id.is_string()) {
            sheet.texts("center_id", |group| {
                group.center_id.as_ref().and_then(|id| id.as_str()).unwrap_or_default().into()
            });
        }
        for (index, name) in self.headings.iter().enumerate() {
            sheet.numbers(&format!("center_{name}"), |group| group.center.get(index).copied());
        }

        let mut changed = |name: &str, value: &dyn Fn(&Change) -> Option<f64>| {
            sheet.numbers(name, |group| value(group.change.as_ref()?));
        };
        changed("size_before", &|change| Some(change.before.size as f64));
        changed("weight_before", &|change| self.weighted.then_some(change.before.weight));
        for name in first.totals.names() {
            changed(&format!("{name}_before"), &|change| change.before.totals.get(name).copied());
        }
        changed("mean_distance_before", &|change| Some(change.before.mean_distance));
        changed("pieces_before", &|change| Some(change.before.pieces? as f64));
        changed("came", &|change| Some(change.came as f64));
        changed("went", &|change| Some(change.went as f64));
        changed("new_rows", &|change| Some(change.new_rows as f64));
        sheet.columns
    }
}

struct Sheet<'a> {
    groups: &'a [GroupSummary],
    columns: Vec<GroupColumn>,
}

impl Sheet<'_> {
    /// Adds the column unless all its cells would be blank.
    fn numbers(&mut self, name: &str, value: impl Fn(&GroupSummary) -> Option<f64>) {
        let values: Vec<_> = self.groups.iter().map(|group| value(group).unwrap_or(f64::NAN)).collect();
        if values.iter().any(|value| !value.is_nan()) {
            self.add(name, Cells::Numbers(values));
        }
    }

    fn texts(&mut self, name: &str, value: impl Fn(&GroupSummary) -> String) {
        self.add(name, Cells::Texts(self.groups.iter().map(value).collect()));
    }

    /// A user's column may have the name of one of ours.
    fn add(&mut self, name: &str, values: Cells) {
        let mut name = name.to_owned();
        while self.columns.iter().any(|column| column.name == name) {
            name.push('_');
        }
        self.columns.push(GroupColumn { name, values });
    }
}
