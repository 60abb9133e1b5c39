//! The rules that the groups were to keep, and whether they do.

use serde::Serialize;

use crate::group::Limits;
use crate::numbers::{counted, figure, span};
use crate::{Cluster, GroupSummary, Outcome};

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
    /// The column that the rule limits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The group, unless the plan as a whole breaks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Cluster>,
    /// What it has.
    pub value: f64,
    /// What it is allowed.
    pub limit: f64,
}

impl Outcome<'_> {
    pub(crate) fn check(&self, groups: &[GroupSummary]) -> (Vec<RuleSummary>, Vec<Violation>) {
        let (mut violations, mut breaches) = (Vec::new(), Vec::new());
        let held = groups.iter().zip(self.model.groups());
        let held: Vec<_> =
            held.map(|(own, plan)| if self.inserted { plan.weight } else { own.weight }).collect();
        for (group, &value) in groups.iter().zip(&held) {
            let over = group.max_size.filter(|&max| value > max).map(|max| ("max_size", max, "over"));
            let under = group.min_size.filter(|&min| value < min).map(|min| ("min_size", min, "under"));
            for (rule, limit, side) in over.into_iter().chain(under) {
                violations.push(Violation {
                    rule,
                    column: None,
                    cluster: Some(group.cluster.clone()),
                    value,
                    limit,
                });
                breaches.push(format!(
                    "{} has {}, {side} {}",
                    group.cluster.title(),
                    figure(value),
                    figure(limit)
                ));
            }
        }
        if groups.iter().all(|group| group.limits() == Limits::default()) {
            return (Vec::new(), violations);
        }
        let shared = groups[0]
            .limits()
            .text()
            .filter(|_| groups.iter().all(|group| group.limits() == groups[0].limits()));
        let unit =
            if self.model.is_weighted() { self.model.weight_column().unwrap_or("weight") } else { "rows" };
        let rule = format!(
            "{unit} {}",
            shared.map_or("within each group’s limits".into(), |text| text + " a group")
        );
        let found =
            if breaches.is_empty() { span(held, figure) } else { counted(breaches.len() as u64, "group") };
        (vec![RuleSummary { rule, holds: breaches.is_empty(), found, breaches }], violations)
    }
}
