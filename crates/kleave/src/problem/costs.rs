//! What it costs to put a unit in a group, and which groups it may not join.

use serde::{Deserialize, Serialize};

use super::centres::{CentreRule, Centres};
use super::data::NO_GROUP;
use super::gauge::Gauge;
use super::rules::Rules;
use super::units::Units;
use crate::space::{NONE, PowerDiagram, squared};

/// The class of a group that only rows pinned to it may join.
pub(crate) const CLOSED: u32 = NONE - 1;
/// The class of a group for rows that have none, where others have.
pub(crate) const CLASSLESS: u32 = NONE - 2;
/// Stands for an earlier group that is not one of those at hand.
pub(crate) const OTHER_GROUP: u32 = NONE - 3;

/// However light, a unit pays for leaving its cell as if it had this share of the mean weight.
/// Otherwise light rows would be sent far away as filler, which the cost hardly notices but a planner does.
const LEAST_WEIGHT: f64 = 0.2;

/// A row beyond the radius costs this many times as much as at the radius, more than any chain of moves that avoids it.
pub(crate) const BEYOND_RADIUS: f64 = 100.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Costs {
    pub centre_rule: CentreRule,
    pub gauge: Gauge,
    /// For each group, the class that its units must have if they have any: [`NONE`] admits all.
    pub classes: Vec<u32>,
    /// The greatest length, by the gauge, that the radius allows and that is of no forbidden pair.
    pub reach: Option<f64>,
    /// Units may lie beyond it at a penalty, in the hope that their centre will follow.
    pub is_reach_soft: bool,
    pub depots: Option<Depots>,
    pub move_penalty: MovePenalty,
    /// If rows may be left out, what that costs for each unit of weight: where it is 0, a limit on the
    /// extra group of such rows keeps them few. The second cost is for rows of no weight.
    pub leave_out: Option<[f64; 2]>,
    pub least_weight: f64,
    /// Each load's total over the total weight.
    pub loads_per_weight: Vec<f64>,
    /// The load that is the weight itself, if any is.
    pub weight_load: Option<usize>,
}

/// Fixed centres of which some coincide. Any division of a shared depot's rows costs the same, so a small
/// share of the squared distance to each group's own mean is added, and the means move as centres do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Depots {
    pub centres: Centres,
    pub tie_break: f64,
}

/// What a row pays for leaving its earlier group: the greater of the two products.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct MovePenalty {
    pub per_amount: f64,
    pub per_weight: f64,
}

/// One copy of a unit in a group that it may join.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub group: u32,
    /// Its part of the objective, with any penalty for passing the radius.
    pub cost: f64,
    /// What a light unit pays on top of that. See [`LEAST_WEIGHT`].
    pub drift: f64,
    /// The penalty for leaving earlier groups.
    pub penalty: f64,
}

impl Costs {
    /// Squared distance alone, for rows that weigh 1 and whose number is the only load.
    pub fn plain(centre_rule: CentreRule, k: usize) -> Self {
        Self {
            centre_rule,
            gauge: Gauge::plain(centre_rule.metric),
            classes: vec![NONE; k],
            reach: None,
            is_reach_soft: false,
            depots: None,
            move_penalty: MovePenalty::default(),
            leave_out: None,
            least_weight: 0.0,
            loads_per_weight: vec![1.0],
            weight_load: Some(0),
        }
    }

    pub fn new(rules: &Rules, k: usize) -> Self {
        let (totals, weight) = (&rules.totals, rules.totals.weight.weight(rules.totals.weight.total));
        Self {
            gauge: rules.gauge.clone(),
            reach: rules.gauge.reach(rules.max_radius),
            is_reach_soft: !rules.is_fixed && !rules.is_even,
            least_weight: LEAST_WEIGHT * weight / totals.rows as f64,
            loads_per_weight: rules.loads.iter().map(|rule| rule.masses.total as f64 / weight).collect(),
            weight_load: rules.loads.iter().position(|rule| totals.follows_weight(rule)),
            ..Self::plain(rules.centre_rule, k)
        }
    }

    /// The number of groups that have centres. If rows may be left out, group `k` holds them.
    #[inline(always)]
    pub fn k(&self) -> usize {
        self.classes.len()
    }

    /// Those, and the group of rows left out if there may be any.
    pub fn groups(&self) -> usize {
        self.k() + usize::from(self.leave_out.is_some())
    }

    /// Whether a unit's pin and class let it join a group.
    #[inline(always)]
    pub fn admits(&self, units: &Units, unit: usize, group: usize) -> bool {
        let unit = &units.all[unit];
        match self.classes.get(group) {
            _ if unit.pin != NONE => unit.pin as usize == group,
            Some(&class) => class == unit.class || class == NONE || (unit.class == NONE && class != CLOSED),
            None => true,
        }
    }

    /// The cost of one copy of a unit in a group, and how far it passes the radius: 0, or above 1.
    #[inline(always)]
    pub fn at(&self, units: &Units, unit: usize, centres: &Centres, group: usize) -> (f64, f64) {
        let centre = self.measured_from(centres).point(group);
        let (mut cost, mut farthest) = (0.0, 0.0f64);
        for (site, position) in units.sites(unit) {
            let length = self.gauge.length(position, centre);
            (cost, farthest) = (cost + site.weight * self.gauge.cost(length), farthest.max(length));
        }
        if let Some(depots) = &self.depots {
            cost += depots.tie_break
                * units.all[unit].weight
                * self.gauge.between(units.position(unit), centres.point(group));
        }
        let beyond = self.reach.filter(|&reach| farthest > reach);
        (cost, beyond.map_or(0.0, |reach| 2.0 - reach / farthest))
    }

    /// The candidate, and whether it keeps the radius. `price` is what a unit of weight pays to join.
    #[inline(always)]
    pub fn candidate(
        &self,
        units: &Units,
        unit: usize,
        centres: &Centres,
        group: usize,
        price: f64,
    ) -> (Candidate, bool) {
        let (weight, penalty) = (units.all[unit].weight, self.move_penalty(units, unit, group));
        let felt = weight.max(self.least_weight);
        if let Some([dropped, weightless]) = self.leave_out.filter(|_| group == self.k()) {
            let (cost, drift) =
                (weight * dropped, (felt - weight) * if weight > 0.0 { dropped } else { weightless });
            return (Candidate { group: group as u32, cost, drift, penalty }, true);
        }
        let (mut cost, beyond) = self.at(units, unit, centres, group);
        let distance = || {
            let own = self.depots.as_ref().map_or(0.0, |depots| {
                depots.tie_break * self.gauge.between(units.position(unit), centres.point(group))
            });
            own + self.gauge.between(units.position(unit), self.measured_from(centres).point(group))
        };
        let drift = if felt > weight { (felt - weight) * (distance() + price) } else { 0.0 };
        if beyond > 0.0 {
            cost += BEYOND_RADIUS * felt * distance().max(self.gauge.cost(self.reach.unwrap_or(0.0)));
        }
        (Candidate { group: group as u32, cost, drift, penalty }, beyond == 0.0)
    }

    /// What counts as moved if one copy of a unit is in a group.
    #[inline(always)]
    pub fn moved(&self, units: &Units, unit: usize, group: usize) -> i64 {
        units.moved(unit, self.label(group))
    }

    #[inline(always)]
    pub fn move_penalty(&self, units: &Units, unit: usize, group: usize) -> f64 {
        let MovePenalty { per_amount, per_weight } = self.move_penalty;
        if per_amount == 0.0 {
            return 0.0;
        }
        let movers = units.sites(unit).filter(|(site, _)| ![NONE, self.label(group)].contains(&site.earlier));
        movers.map(|(site, _)| (per_amount * site.amount as f64).max(per_weight * site.weight)).sum()
    }

    /// What the rows of a group are labelled.
    #[inline(always)]
    pub fn label(&self, group: usize) -> u32 {
        if group < self.k() { group as u32 } else { NO_GROUP }
    }

    /// The centres that distances are measured from.
    #[inline(always)]
    pub fn measured_from<'a>(&'a self, centres: &'a Centres) -> &'a Centres {
        self.depots.as_ref().map_or(centres, |depots| &depots.centres)
    }

    /// What a unit of weight with the usual loads pays to join a group, given the prices of all loads.
    pub fn price_per_weight(&self, prices: &[f64], group: usize) -> f64 {
        let prices = &prices[group * self.loads_per_weight.len()..];
        self.loads_per_weight.iter().zip(prices).fold(0.0, |sum, (load, price)| sum + load * price)
    }

    /// The diagram in which a point is in the group of least cost and price for a unit of weight.
    pub fn cells(&self, centres: &Centres, prices: Vec<f64>) -> PowerDiagram {
        let mut cells = PowerDiagram { prices, ..centres.cells() };
        if let Some(Depots { centres: depots, tie_break }) =
            self.depots.as_ref().filter(|_| self.gauge.is_quadratic())
        {
            // A weighted sum of two squared distances is one to a point between, plus a constant.
            let share = tie_break / (1.0 + tie_break);
            for group in 0..cells.k() {
                let (depot, mean) = (depots.point(group), centres.point(group));
                cells.prices[group] =
                    (cells.prices[group] + share * squared(depot, mean)) / (1.0 + tie_break);
                cells
                    .centre_mut(group)
                    .iter_mut()
                    .zip(depot)
                    .for_each(|(x, depot)| *x = depot + share * (*x - depot));
            }
        }
        cells
    }

    /// The costs of `groups[0]`, `groups[1]`… alone.
    pub fn select(&self, groups: &[usize]) -> Self {
        let groups = &groups[..groups.len() - usize::from(self.leave_out.is_some())];
        let depots =
            self.depots.as_ref().map(|depots| Depots { centres: depots.centres.select(groups), ..*depots });
        let classes = groups.iter().map(|&group| self.classes[group]).collect();
        Self {
            classes,
            depots,
            gauge: self.gauge.clone(),
            loads_per_weight: self.loads_per_weight.clone(),
            ..*self
        }
    }

    /// Whether a power diagram gives every unit its best group, since only weight has a price.
    pub fn follows_cells(&self) -> bool {
        self.loads_per_weight.len() == usize::from(self.weight_load.is_some()) && self.reach.is_none()
    }
}
