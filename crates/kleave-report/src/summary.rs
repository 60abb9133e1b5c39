//! The figures of a set of groups, and their JSON form.

use kleave::{Metric, Route};
use serde::Serialize;

use crate::numbers::{count, counted, figure, percent, rounded, span};
use crate::preparation::Fact;
use crate::traits::Traits;
use crate::{GroupSummary, Move, Preparation, RuleSummary, Violation};

/// What a fit or an assignment came to. `Display` gives a short text for people.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The command that made the groups.
    pub method: &'static str,
    /// The input's rows, placed or not.
    pub rows: u64,
    /// The rows that got no group because the rules left no room for them.
    pub left_out: u64,
    /// The rows whose group is not the one that the model's boundaries give.
    pub off_boundary: u64,
    /// The columns used.
    pub columns: Vec<String>,
    /// How distance was measured.
    pub metric: Metric,
    /// How the table was read.
    #[serde(flatten)]
    pub preparation: Preparation,
    /// The number of groups.
    pub k: usize,
    /// Whether the centres settled.
    pub converged: bool,
    /// The iterations of the fit.
    pub iterations: usize,
    /// The weighted sum of squared distances to the centres: scaled units, or chord km².
    pub sse: f64,
    /// The sum that the fit made least: `sse`, or the weighted sum of distances.
    pub cost: f64,
    /// The mean distance from a row to its centre: scaled units, or great-circle km.
    pub mean_distance: f64,
    /// Every rule, and whether it holds.
    pub rules: Vec<RuleSummary>,
    /// One entry for each rule that a group breaks.
    pub violations: Vec<Violation>,
    /// With earlier groups, the rows that left theirs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved: Option<u64>,
    /// With earlier groups, the rows that had none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_rows: Option<u64>,
    /// With earlier groups, the moves between each pair, most rows first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves: Option<Vec<Move>>,
    /// With links, how many there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<u64>,
    /// With links, those that join two groups.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut_links: Option<u64>,
    /// The groups, in order.
    pub groups: Vec<GroupSummary>,
    /// The earlier groups that are no more.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dissolved: Vec<GroupSummary>,
    #[serde(skip)]
    pub(crate) weighted: bool,
    #[serde(skip)]
    pub(crate) route: Route,
    /// What follows a distance.
    #[serde(skip)]
    pub(crate) unit: &'static str,
    /// Whether `cost` is the sum of distances, and not of their squares.
    #[serde(skip)]
    pub(crate) sums_distances: bool,
    /// What to call each column over its figures.
    #[serde(skip)]
    pub(crate) headings: Vec<String>,
    /// Places have none.
    #[serde(skip)]
    pub(crate) traits: Option<Traits>,
}

/// The groups of a fit, or of a coarser level of its tree, and what they come to together.
pub(crate) struct Grouping<'a> {
    pub groups: Vec<&'a GroupSummary>,
    /// A tree knows it at coarser levels only for the rows that it was grown on.
    pub sse: Option<f64>,
    pub mean_distance: f64,
    pub cut_links: Option<u64>,
    /// Whether they are the fit's own.
    pub is_final: bool,
}

impl Grouping<'_> {
    /// "249 to 250"
    pub fn sizes(&self) -> String {
        span(self.groups.iter().map(|group| group.size as f64), |size| count(size as u64))
    }

    pub fn largest_distance(&self) -> f64 {
        self.groups.iter().map(|group| group.radius).fold(0.0, f64::max)
    }
}

impl Summary {
    /// One JSON object and a line end.
    pub fn to_json(&self) -> String {
        json(self)
    }

    pub(crate) fn is_geographic(&self) -> bool {
        self.metric == Metric::Geographic
    }

    /// How distance runs, if not straight.
    pub(crate) fn route_words(&self) -> Option<&'static str> {
        match self.route {
            Route::Straight => None,
            Route::Links => Some("along links"),
            Route::Costs => Some("by the given costs"),
        }
    }

    /// How the table was read. No list runs to more than `most` names.
    pub(crate) fn reading(&self, most: usize) -> Vec<Fact> {
        let mut facts = self.preparation.facts(
            &self.columns,
            !self.unit.is_empty() && self.route == Route::Straight,
            most,
        );
        // Columns that only place the rows in the picture are not scaled, and may not exist.
        let is_idle =
            |heading: &str| heading == "Scaling" || (heading == "Columns" && self.headings.is_empty());
        facts.retain(|(heading, _)| self.route == Route::Straight || !is_idle(heading));
        facts
    }

    pub(crate) fn placed(&self) -> u64 {
        self.rows - self.preparation.unplaced - self.left_out
    }

    pub(crate) fn weight_name(&self) -> &str {
        self.preparation.weight.as_deref().unwrap_or("weight")
    }

    pub(crate) fn grouping(&self) -> Grouping<'_> {
        let Self { sse, mean_distance, cut_links, .. } = *self;
        Grouping {
            groups: self.groups.iter().collect(),
            sse: Some(sse),
            mean_distance,
            cut_links,
            is_final: true,
        }
    }

    /// "2,992 rows in 12 groups of 249 to 250".
    pub(crate) fn headline(&self) -> String {
        let of = if self.k > 1 { format!(" of {}", self.grouping().sizes()) } else { String::new() };
        format!("{} in {}{of}", counted(self.placed(), "row"), counted(self.k as u64, "group"))
    }

    /// What there is to say about the result, beyond the table of groups.
    pub(crate) fn findings(&self, grouping: &Grouping) -> Vec<Fact> {
        let mut facts = Vec::new();
        // A rule that limits them gives their range already.
        if self.weighted && grouping.groups.iter().all(|group| group.limits().text().is_none()) {
            facts.push((
                "Weights",
                span(grouping.groups.iter().map(|group| group.weight), figure) + " a group",
            ));
        }
        if let (Some(links), Some(cut)) = (self.links, grouping.cut_links) {
            let broken = grouping.groups.iter().filter(|group| group.pieces > Some(1)).count() as u64;
            let pieces = match broken {
                0 => "every group is in one piece".into(),
                _ => format!("{} in several pieces", counted(broken, "group")),
            };
            facts.push(("Links", format!("{} of {} cut; {pieces}", count(cut), count(links))));
        }
        facts.extend(self.upheaval().map(|text| ("Moved", text)));
        if self.left_out > 0 {
            facts.push(("Left out", format!("{} with no group", counted(self.left_out, "row"))));
        }
        if self.off_boundary > 0 && grouping.is_final && self.method != "evaluate" {
            let rows = counted(self.off_boundary, "row");
            facts.push(("Boundary", format!("{rows} placed across the model's boundaries")));
        }
        let unit = self.unit;
        let [mean, largest] =
            [grouping.mean_distance, grouping.largest_distance()].map(|value| rounded(value, 3) + unit);
        let route = self.route_words().map(|route| format!(", {route}")).unwrap_or_default();
        facts.push(("Distance", format!("mean {mean}, largest {largest}{route}")));
        if self.sums_distances && grouping.is_final {
            facts.push(("Cost", format!("{}{unit}, the sum of distances", figure(self.cost))));
        }
        facts
            .extend(grouping.sse.map(|sse| ("SSE", figure(sse) + if unit.is_empty() { "" } else { " km²" })));
        if !self.converged {
            facts.push(("Warning", "the centres had not settled when the iterations ran out".into()));
        }
        facts
    }

    /// "17 of 2,843 rows (0.6%); 149 new".
    pub(crate) fn upheaval(&self) -> Option<String> {
        let (moved, new) = (self.moved?, self.new_rows?);
        let earlier = self.placed() + self.left_out - new;
        let share = percent(moved as f64 / earlier.max(1) as f64);
        Some(format!("{} of {} ({share}); {} new", count(moved), counted(earlier, "row"), count(new)))
    }
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("a summary has only string keys") + "\n"
}
