//! The options resolved against the data: what is limited, by how much, and how many groups there are.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::attributes::{Quantity, Source};
use super::centres::{CentreRule, Centres};
use super::data::{Code, Data};
use super::gauge::Gauge;
use super::ground::Ground;
use super::limits::{Limits, at_least, at_most};
use super::options::{Balance, Init, LoadLimit, MAX_GROUPS, Method, Moves, Options, Route};
use crate::numeric::{Masses, Weighing};
use crate::runtime::{Clash, Context, Error};
use crate::space::lexicographic;

/// What the rules need to know about all rows together.
#[derive(Clone, Debug)]
pub(crate) struct Totals {
    pub rows: u64,
    pub dims: usize,
    pub weight: Masses,
    pub is_weighted: bool,
    pub loads: Vec<(String, Masses)>,
    /// The rows that have an earlier group, and their total of each load.
    pub earlier: (u64, Vec<f64>),
    /// By [`Code`], the highest value that any row has.
    pub highest: [Option<u32>; Code::ALL.len()],
    /// The number of different codes to stay within.
    pub classes: usize,
}

/// The limits on one load.
#[derive(Clone, Debug)]
pub(crate) struct LoadRule {
    pub quantity: Quantity,
    pub masses: Masses,
    /// It has no name if it is the limit on size.
    pub limit: LoadLimit,
}

/// How many groups there are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Count {
    Exactly(usize),
    Fewest(RangeInclusive<usize>),
    Most(RangeInclusive<usize>),
}

#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub totals: Totals,
    pub loads: Vec<LoadRule>,
    /// No limit is stated. The only load is the size, and it is as even as the other rules allow.
    pub is_even: bool,
    /// What the penalty for leaving an earlier group is in proportion to.
    pub moved: LoadRule,
    pub max_moved: Option<i64>,
    /// The same as it was stated, for messages.
    pub stated_moves: f64,
    pub max_radius: Option<f64>,
    pub centre_rule: CentreRule,
    pub gauge: Gauge,
    pub given: Option<Centres>,
    /// On a ground, where the given centres lie on the map.
    pub given_places: Option<Centres>,
    pub is_fixed: bool,
    pub leave_out: bool,
    pub is_connected: bool,
    /// The links between rows, once a connected fit has been given them.
    pub links: Option<Arc<[[u32; 2]]>>,
    /// Newcomers join groups that have rows already.
    pub may_be_empty: bool,
    /// The class of each group, if a plan that newcomers join has settled it.
    pub classes: Vec<u32>,
    /// The limits decide the number of groups.
    pub is_count_open: bool,
}

impl Totals {
    pub fn has(&self, code: Code) -> bool {
        self.highest[code as usize].is_some()
    }

    /// The rule for `limit`, on the load that it names.
    pub fn rule(&self, limit: LoadLimit) -> Result<LoadRule, Error> {
        let (source, masses) = match self.loads.iter().position(|(name, _)| *name == limit.name) {
            Some(load) => (Source::Load(load), self.loads[load].1),
            None if limit.name.is_empty() => (Source::Weight, self.weight),
            None if limit.name == LoadLimit::ROWS => {
                let (rows, weighing) = (self.rows, Weighing::new(1.0, 1.0, 1.0));
                (Source::Rows, Masses { rows, total: rows as i64, lightest: 1, heaviest: 1, weighing })
            }
            None => return Err(Error::UnknownLoad { name: limit.name }),
        };
        Ok(LoadRule { quantity: Quantity { source, weighing: masses.weighing }, masses, limit })
    }

    /// Whether every row has as much of this load as it has weight, but for a factor.
    pub fn follows_weight(&self, rule: &LoadRule) -> bool {
        let counts_rows = self.weight.weighing.uniform && self.weight.rows == self.rows;
        rule.quantity.source == Source::Weight || (rule.quantity.source == Source::Rows && counts_rows)
    }
}

impl Rules {
    pub fn resolve(options: &Options, totals: Totals, centre_rule: CentreRule) -> Result<Self, Error> {
        let none = Balance::default();
        let balance = if let Method::Balance(balance) = &options.method { balance } else { &none };
        let max_radius = options.method.max_radius();
        let mut limits = merge(options.method.limits().into_iter().filter(LoadLimit::is_stated));
        let radius_decides = max_radius.is_some() && options.k.is_none();
        let is_even = matches!(options.method, Method::Balance(_)) && limits.is_empty() && !radius_decides;
        // Rows that are left out are limited by their size.
        if (is_even || balance.leave_out) && limits.first().is_none_or(|limit| !limit.name.is_empty()) {
            limits.insert(0, LoadLimit::default());
        }
        let moved = balance.max_moves.as_ref().and_then(Moves::load).unwrap_or(LoadLimit::ROWS);
        let moved = totals.rule(LoadLimit::new(moved))?;
        let earlier = match moved.quantity.source {
            Source::Load(load) => totals.earlier.1[load],
            _ => totals.earlier.0 as f64,
        };
        let max_moved = balance.max_moves.as_ref().map(|moves| match *moves {
            Moves::Rows(rows) => rows as f64,
            Moves::Load(_, amount) => amount,
            Moves::Share(share) | Moves::LoadShare(_, share) => share * earlier,
        });
        Ok(Self {
            loads: limits.into_iter().map(|limit| totals.rule(limit)).collect::<Result<_, _>>()?,
            is_even,
            max_moved: max_moved.map(|max| at_most(max / moved.masses.weighing.unit).min(moved.masses.total)),
            stated_moves: max_moved.unwrap_or_default(),
            moved,
            max_radius,
            centre_rule,
            gauge: Gauge::new(options),
            given_places: None,
            given: given_centres(options, balance, totals.dims)?,
            is_fixed: balance.fixed_centres,
            leave_out: balance.leave_out,
            links: None,
            is_connected: options.method.is_connected(),
            may_be_empty: false,
            classes: Vec::new(),
            is_count_open: options.k.is_none()
                && !matches!(options.init, Init::Centres(_))
                && options.method.limits().iter().all(|limit| limit.listed().is_none()),
            totals,
        })
    }

    /// The rules on the ground of a `route` that is not straight.
    pub fn along(mut self, cx: Context, route: Route, data: Option<&Data>) -> Result<Self, Error> {
        let Some(data) = data.filter(|_| route != Route::Straight) else { return Ok(self) };
        if route == Route::Costs && !self.is_fixed && data.expect_costs()?.1 != data.rows() {
            return Err(Error::Needs {
                option: "a table of costs that is not square",
                needs: "fixed centres",
            });
        }
        let ground = Ground::new(cx, data, route, self.gauge.metric, None)?;
        self.given_places = self.given.take();
        self.given =
            self.given_places.as_ref().map(|given| ground.locate(cx, data, route, given)).transpose()?;
        self.gauge.ground = Some(Arc::new(ground));
        Ok(self)
    }

    /// The number of groups that the centres or limits list, if they do.
    pub fn listed(&self, options: &Options) -> Option<usize> {
        self.given.as_ref().map(Centres::k).or(options.method.limits().iter().find_map(LoadLimit::listed))
    }

    /// The numbers of groups that are worth trying.
    pub fn count(&self, options: &Options) -> Result<Count, Error> {
        if let Some(k) = self.listed(options).or(options.k) {
            return Ok(Count::Exactly(k));
        }
        let Totals { rows, highest, classes, .. } = &self.totals;
        let beyond = |code: Code| highest[code as usize].map_or(0, |group| group as usize + 1);
        let mut most = (*rows).min(MAX_GROUPS as u64) as usize;
        let mut least = beyond(Code::Pin).max(*classes).max(beyond(Code::Previous).min(most)).max(1);
        let mut has_max = self.max_radius.is_some();
        for LoadRule { masses, limit, .. } in self.loads.iter().filter(|rule| rule.masses.total > 0) {
            let [min, max] = limit.stated(0, masses).map(|size| Some(size? / masses.weighing.unit));
            let (total, max) = (masses.total as u64, max.map(at_most));
            if let Some(max) = max.filter(|&max| max >= masses.heaviest) {
                least = least.max(total.div_ceil(max as u64) as usize);
            }
            most = most.min(total.checked_div(min.map_or(0, at_least) as u64).map_or(most, |k| k as usize));
            has_max |= max.is_some();
        }
        if least > MAX_GROUPS {
            return Err(Error::LimitsNeedMore { needed: least, k: MAX_GROUPS });
        }
        let has_min = self.loads.iter().any(|rule| rule.limit.min.is_some() && rule.masses.total > 0);
        Ok(match has_max || !has_min {
            true => Count::Fewest(least..=most.max(least)),
            false => Count::Most(1..=most.max(1)),
        })
    }

    /// The limits on each load for `k` groups, if no simple count rules them out.
    pub fn limits(&self, k: usize) -> Result<Vec<Limits>, Error> {
        let Totals { rows, classes, .. } = self.totals;
        if rows < k as u64 && !self.may_be_empty {
            return Err(Error::TooFewRows { rows, k });
        } else if classes > k && !self.leave_out && !self.may_be_empty {
            return Err(Error::clash(Clash::WithinGroups { values: classes, k }, []));
        }
        let checked = |LoadRule { masses, limit, .. }: &LoadRule| {
            if self.is_even {
                return Ok(Limits::about_share(k, masses.total, 0));
            }
            // Newcomers are only some of the rows, so other sizes and counts are no advice for them.
            let (limits, rows) =
                (Limits::asked(limit, k, masses), if self.may_be_empty { u64::MAX } else { rows });
            limits.check(limit, masses, rows, self.leave_out).map_err(|error| error.in_load(&limit.name))?;
            if masses.rows == rows {
                limits.check_occupied(limit, masses).map_err(|error| error.in_load(&limit.name))?;
            }
            Ok(limits)
        };
        self.loads.iter().map(checked).collect()
    }

    /// Whether several groups have the same fixed centre, which leaves their shapes to be decided.
    pub fn shares_depots(&self) -> bool {
        let Some(given) =
            self.given.as_ref().filter(|_| self.is_fixed && !self.may_be_empty && !self.gauge.is_table())
        else {
            return false;
        };
        let mut points: Vec<_> = given.points.chunks_exact(given.dims).collect();
        points.sort_by(|a, b| lexicographic(a, b));
        points.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// Whether positions, weights and their limits are all that the rules look at.
    pub fn are_on_weight_alone(&self) -> bool {
        self.gauge.is_plain()
            && self.loads.len() <= 1
            && self.loads.iter().all(|rule| self.totals.follows_weight(rule))
            && !Code::ALL.iter().any(|&code| self.totals.has(code))
            && !(self.max_radius.is_some() || self.leave_out || self.is_connected)
    }
}

/// Joins the limits on one load, such as a least and a greatest total that were given apart.
fn merge(limits: impl Iterator<Item = LoadLimit>) -> Vec<LoadLimit> {
    let mut merged: Vec<LoadLimit> = Vec::new();
    for limit in limits {
        let parts = |of: &LoadLimit| [of.min.is_some(), of.max.is_some(), of.tolerance.is_some()];
        let is_disjoint = |other: &LoadLimit| parts(other).iter().zip(parts(&limit)).all(|(&a, b)| !(a && b));
        match merged.iter_mut().find(|other| other.name == limit.name && is_disjoint(other)) {
            Some(other) => {
                (other.min, other.max) = (other.min.take().or(limit.min), other.max.take().or(limit.max));
                other.tolerance = other.tolerance.or(limit.tolerance);
            }
            None => merged.push(limit),
        }
    }
    merged
}

/// The caller's centres, in working coordinates.
fn given_centres(options: &Options, balance: &Balance, dims: usize) -> Result<Option<Centres>, Error> {
    let Init::Centres(values) = &options.init else { return Ok(None) };
    let columns = options.metric.columns(dims);
    let listed = options.method.limits().iter().find_map(LoadLimit::listed);
    let k = listed.or(options.k.filter(|_| !balance.optional_groups));
    let expected = k.unwrap_or((values.len() / columns).max(1)) * columns;
    if values.len() != expected {
        return Err(Error::Length { what: "the list of starting centres", found: values.len(), expected });
    }
    let points = options.metric.embed(&Data::new(values, columns)?);
    Ok(Some(Centres { dims, points: points.map_err(|error| Error::BadCentres(Box::new(error)))? }))
}
