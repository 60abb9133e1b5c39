//! The rules that the groups were to keep, and whether they do.

use kleave::{Constraint, Evaluation, Group, LoadTotals, Method, Moves};
use serde::Serialize;

use crate::group::Limits;
use crate::numbers::{count, counted, figure, percent, span, told_apart};
use crate::outcome::Origin;
use crate::preparation::list;
use crate::{Cluster, Outcome};

const MOST_ROWS_NAMED: usize = 4;

/// A rule, and whether it holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RuleSummary {
    /// The rule in words.
    pub rule: String,
    /// Whether nothing breaks it.
    pub holds: bool,
    /// What the groups come to, in words.
    pub found: String,
    /// What breaks it, in words.
    #[serde(skip)]
    pub(crate) breaches: Vec<String>,
}

/// A rule that a group breaks.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Violation {
    /// The rule, named as its flag is: `max_size`, `max`, `connected` and so on.
    pub rule: &'static str,
    /// The column that the rule is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The group, unless the plan as a whole breaks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Cluster>,
    /// What it has: a total, a distance, or a count of rows, values or pieces.
    pub value: f64,
    /// What it is allowed.
    pub limit: f64,
    /// The first rows at fault, where single rows are.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<String>,
}

/// The least and the most on one load, which the reader takes for one rule. Size has no name.
fn limited(rule: &Constraint) -> Option<&str> {
    match rule {
        Constraint::MinSize | Constraint::MaxSize => Some(""),
        Constraint::MinLoad(name) | Constraint::MaxLoad(name) => Some(name),
        _ => None,
    }
}

/// "8% of revenue"
pub(crate) fn most_moved(moves: &Moves) -> String {
    match moves {
        Moves::Rows(rows) => counted(*rows as u64, "row"),
        Moves::Share(share) => format!("{} of the rows", percent(*share)),
        Moves::Load(name, amount) => format!("{} of {name}", figure(*amount)),
        Moves::LoadShare(name, share) => format!("{} of {name}", percent(*share)),
    }
}

/// Sizes as one more load.
fn sizes(groups: &[Group]) -> LoadTotals {
    LoadTotals {
        name: String::new(),
        totals: groups.iter().map(|group| group.weight).collect(),
        min: groups.iter().map(|group| group.min).collect(),
        max: groups.iter().map(|group| group.max).collect(),
    }
}

impl Outcome<'_> {
    /// Newcomers answer to the limits that the plan was made with, not to new ones about their own mean.
    pub(crate) fn hold_to_plan(&mut self) {
        let (model, found) = (self.model, &mut self.found);
        found.rules.retain(|rule| limited(rule).is_none());
        found.violations.retain(|broken| limited(&broken.rule).is_none());
        let (own_sizes, mut held) = (sizes(&found.groups), Vec::new());
        // Rows cannot be held to limits on a weight that they do not have.
        let are_alike = model.is_weighted() == self.data.weights().is_some();
        for mut load in
            are_alike.then(|| sizes(model.groups())).into_iter().chain(model.loads().iter().cloned())
        {
            let Some(own) = found.loads.iter().chain([&own_sizes]).find(|own| own.name == load.name) else {
                continue;
            };
            if self.origin != Origin::Insertion {
                load.totals.clone_from(&own.totals);
            }
            // A few newcomers are no plan, and cannot be expected to fill one.
            if load.totals.iter().sum::<f64>() < load.min.iter().flatten().sum() {
                load.min.fill(None);
            }
            let rules = match load.name.clone() {
                name if name.is_empty() => [Constraint::MinSize, Constraint::MaxSize],
                name => [Constraint::MinLoad(name.clone()), Constraint::MaxLoad(name)],
            };
            for ((rule, limits), side) in rules.into_iter().zip([&load.min, &load.max]).zip([-1.0, 1.0]) {
                for (group, (&value, limit)) in load.totals.iter().zip(limits).enumerate() {
                    if let Some(limit) = limit.filter(|limit| side * (value - limit) > 1e-9 * limit) {
                        let (rule, group) = (rule.clone(), Some(group));
                        found.violations.push(kleave::Violation {
                            rule,
                            group,
                            value,
                            limit,
                            rows: Vec::new(),
                        });
                    }
                }
                found.rules.extend(limits.iter().any(Option::is_some).then_some(rule));
            }
            held.push(load);
        }
        let limits = |name: &str, group: usize| {
            let load = held.iter().find(|load| load.name == name && self.origin != Origin::Insertion);
            load.map_or((None, None), |load| (load.min[group], load.max[group]))
        };
        for (index, group) in found.groups.iter_mut().enumerate() {
            (group.min, group.max) = limits("", index);
            found
                .loads
                .iter_mut()
                .for_each(|load| (load.min[index], load.max[index]) = limits(&load.name, index));
        }
        self.held = held;
    }

    pub(crate) fn violations(&self) -> Vec<Violation> {
        let describe = |broken: &kleave::Violation| {
            let (rule, column) = self.flag(&broken.rule);
            let (cluster, rows) =
                (broken.group.map(|group| self.cluster(group)), broken.rows.iter().map(|&row| self.id(row)));
            Violation {
                rule,
                column,
                cluster,
                value: broken.value,
                limit: broken.limit,
                rows: rows.collect(),
            }
        };
        self.found.violations.iter().map(describe).collect()
    }

    pub(crate) fn rules(&self) -> Vec<RuleSummary> {
        let is_same = |a: &Constraint, b: &Constraint| {
            a == b || limited(a).is_some_and(|name| limited(b) == Some(name))
        };
        let mut rules: Vec<_> = self.found.rules.iter().collect();
        rules.dedup_by(|a, b| is_same(a, b));
        let describe = |rule: &Constraint| {
            let broken = self.found.violations.iter().filter(|broken| is_same(&broken.rule, rule));
            let breaches: Vec<_> = broken.map(|broken| self.breach(broken)).collect();
            let (statement, found) = self.statement(rule);
            let groups = (!breaches.is_empty() && *rule != Constraint::Moves)
                .then(|| format!("broken by {}", counted(breaches.len() as u64, "group")));
            let found = found.into_iter().chain(groups).collect::<Vec<_>>().join("; ");
            RuleSummary { rule: statement, holds: breaches.is_empty(), found, breaches }
        };
        rules.into_iter().map(describe).collect()
    }

    /// The flag that states a rule, and the column that it names.
    fn flag(&self, rule: &Constraint) -> (&'static str, Option<String>) {
        let columns = self.model.rule_columns();
        match rule {
            Constraint::MinSize => ("min_size", None),
            Constraint::MaxSize => ("max_size", None),
            Constraint::MinLoad(name) => ("min", Some(name.clone())),
            Constraint::MaxLoad(name) => ("max", Some(name.clone())),
            Constraint::Radius => ("max_radius", None),
            Constraint::Pin => ("pin", columns.pin.clone()),
            Constraint::Together => ("together", columns.together.clone()),
            Constraint::Apart => ("apart", columns.apart.clone()),
            Constraint::Within => ("within", columns.within.clone()),
            Constraint::Connected => ("connected", None),
            Constraint::Moves => ("max_moves", self.max_moves().and_then(Moves::load).map(String::from)),
            Constraint::Reachable => ("reachable", None),
            _ => ("other", None),
        }
    }

    fn max_moves(&self) -> Option<&Moves> {
        let Method::Balance(balance) = &self.model.options().method else { return None };
        balance.max_moves.as_ref()
    }

    /// A rule in words, and what the groups come to if it is about a figure.
    fn statement(&self, rule: &Constraint) -> (String, Option<String>) {
        let Evaluation { groups, loads, .. } = &self.found;
        let own_sizes = sizes(groups);
        if let Some(load) =
            self.held.iter().chain(loads).chain([&own_sizes]).find(|load| limited(rule) == Some(&load.name))
        {
            let limits: Vec<_> =
                load.min.iter().zip(&load.max).map(|(&min, &max)| Limits { min, max }).collect();
            let shared = limits[0].text().filter(|_| limits.iter().all(|own| *own == limits[0]));
            let size = self
                .data
                .weights()
                .map_or("rows", |_| self.preparation.weight.as_deref().unwrap_or("weight"));
            let name = if load.name.is_empty() { size } else { &load.name };
            let statement = shared.map_or_else(
                || format!("{name} within each group’s limits"),
                |text| format!("{text} {name} a group"),
            );
            return (statement, Some(span(load.totals.iter().copied(), figure)));
        }
        let column = self.flag(rule).1.unwrap_or_else(|| "value".into());
        let statement = match (rule, self.max_moves()) {
            (Constraint::Radius, _) => {
                let largest = groups.iter().filter_map(|group| group.radius).fold(0.0, f64::max);
                let [most, largest] = [self.model.options().method.max_radius().unwrap_or_default(), largest]
                    .map(|value| figure(value) + self.unit());
                return (
                    format!("every row within {most} of its centre"),
                    Some(format!("the farthest is {largest} away")),
                );
            }
            (Constraint::Pin, _) => "pinned rows are in their groups".into(),
            (Constraint::Together, _) => format!("rows with the same {column} share a group"),
            (Constraint::Apart, _) => format!("rows with the same {column} never share a group"),
            (Constraint::Within, _) => format!("each group is within one {column}"),
            (Constraint::Reachable, _) => "every row can reach its centre".into(),
            (Constraint::Connected, _) if self.found.rules.contains(&Constraint::Pin) => {
                "each group is in one piece, but for pinned rows".into()
            }
            (Constraint::Connected, _) => "each group is in one piece".into(),
            (Constraint::Moves, Some(moves)) => format!("at most {} may change group", most_moved(moves)),
            _ => rule.to_string(),
        };
        (statement, None)
    }

    /// "Dallas has 1,250, over 1,200"
    fn breach(&self, broken: &kleave::Violation) -> String {
        let subject = broken.group.map_or("The plan".into(), |group| self.cluster(group).title());
        let ([value, limit], unit) = (told_apart(broken.value, broken.limit), self.unit());
        let rows = counted(broken.value as u64, "row");
        let fault = match &broken.rule {
            Constraint::MinSize | Constraint::MinLoad(_) => format!("has {value}, under {limit}"),
            Constraint::MaxSize | Constraint::MaxLoad(_) => format!("has {value}, over {limit}"),
            Constraint::Radius => format!("reaches {value}{unit}, over {limit}{unit}"),
            Constraint::Pin => format!("lacks {rows} pinned to it"),
            Constraint::Together => format!("has {rows} parted from others of the same value"),
            Constraint::Apart => format!("has {rows} that must be apart"),
            Constraint::Within => format!("spans {} values", count(broken.value as u64)),
            Constraint::Moves => format!("moves {value}"),
            _ => broken.to_string(),
        };
        let name = |id: String| if id.parse::<u64>().is_ok() { format!("row {id}") } else { id };
        let named =
            list(broken.rows.iter().take(MOST_ROWS_NAMED).map(|&row| name(self.id(row))), MOST_ROWS_NAMED);
        match broken.rows.len() {
            0 => format!("{subject} {fault}"),
            1..=MOST_ROWS_NAMED => format!("{subject} {fault}: {named}"),
            _ => format!("{subject} {fault}: {named}, …"),
        }
    }
}
