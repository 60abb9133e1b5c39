//! Placing newcomers in the room that a plan's limits leave: a fit with fixed centres, under limits
//! from which the rows already there are taken off.

use super::conclusion::Conclusion;
use super::fitted::{Group, Model};
use super::predict::Rule;
use crate::fit::whole::{Effort, WholeFit};
use crate::numeric::{Masses, Weighing};
use crate::problem::{
    Balance, Bound, CLASSLESS, Centres, Code, Data, Feature, Features, Limits, LoadLimit, Method, Options,
    Route, Rules, Totals, count_oversized,
};
use crate::runtime::{Context, Error, ErrorKind, Monitor};
use crate::shards::Shards;
use crate::shards::queries::Statistics;

/// Newcomers to a plan of equal weights keep groups this near the new share where they can.
const EVEN_ENOUGH: f64 = 0.05;
/// How many ever looser sets of limits are tried.
const TIERS: usize = 4;

impl Model {
    /// Places rows together, at the least cost that keeps the plan's limits on sizes, loads and radius,
    /// and counts them in its groups from then on. No centre moves, and no row that was placed before.
    ///
    /// A plan of equal sizes stays equal as it grows, and a tolerance follows the growing mean. If
    /// this fails, the model is as it was.
    ///
    /// ```
    /// use kleave::{Data, Options};
    ///
    /// let mut model = Options::balance(2).fit(&Data::new(&[0.0, 1.0, 10.0, 11.0], 1)?)?.model;
    /// assert_eq!(model.place(&Data::new(&[2.0, 3.0], 1)?)?, [0, 1]);
    /// assert_eq!(model.groups()[1].size, 3);
    /// # Ok::<(), kleave::Error>(())
    /// ```
    pub fn place(&mut self, data: &Data) -> Result<Vec<u32>, Error> {
        self.place_watched(data, &())
    }

    /// Like [`Model::place`], with a way to cancel.
    pub fn place_watched(&mut self, data: &Data, monitor: &dyn Monitor) -> Result<Vec<u32>, Error> {
        let features = [
            (Feature::Insertion, true),
            (Feature::AlongLinks, self.options.route == Route::Links),
            (Feature::Connected, self.options.method.is_connected()),
        ];
        Features::default().with(features).check()?;
        self.expect_columns(data)?;
        match (self.weighted, data.weights.is_some()) {
            (true, false) => {
                return Err(Error::Needs {
                    option: "placing rows by room in a weighted plan",
                    needs: "their weights",
                });
            }
            (false, true) => {
                return Err(Error::Conflict {
                    first: "a plan that counts rows",
                    second: "newcomers with weights",
                });
            }
            _ if data.rows() == 0 => return Ok(Vec::new()),
            _ => {}
        }
        let mut data = *data;
        data.codes[Code::Previous as usize] = None;
        let (labels, limits) =
            Context::run(self.options.threads, data.rows() * data.dims * 64, monitor, |cx| {
                self.assign(cx, &data)
            })?;
        let added = self.evaluate(&data, &labels)?;
        for (group, added) in self.groups.iter_mut().zip(added.groups) {
            group.size = group.size.saturating_add(added.size);
            group.weight += added.weight;
            group.radius = group.radius.zip(added.radius).map(|(old, new)| old.max(new));
        }
        for load in &mut self.loads {
            let added =
                added.loads.iter().filter(|added| added.name == load.name).flat_map(|added| &added.totals);
            load.totals.iter_mut().zip(added).for_each(|(total, added)| *total += added);
        }
        for (name, grown) in limits {
            for (index, [min, max]) in grown.into_iter().enumerate() {
                // Too few newcomers cannot lift every group to a least total that has grown.
                let shown = |total: f64| (min.map(|min| min.min(total)), max);
                match self.loads.iter_mut().find(|load| load.name == name) {
                    Some(load) => (load.min[index], load.max[index]) = shown(load.totals[index]),
                    None => {
                        (self.groups[index].min, self.groups[index].max) = shown(self.groups[index].weight)
                    }
                }
            }
        }
        self.sse += added.sse;
        Ok(labels)
    }

    /// The newcomers' labels, and the limits of the grown plan on each load.
    fn assign(&self, cx: Context, data: &Data) -> Result<(Vec<u32>, Vec<GrownLimits>), Error> {
        let (metric, max_radius) = (self.metric(), self.options.method.max_radius());
        let has_weight = data.weights.is_none_or(|weights| weights.iter().any(|&weight| weight > 0.0));
        let stated: Vec<_> = self.options.method.limits().into_iter().filter(LoadLimit::is_stated).collect();
        let own = if let Method::Balance(balance) = &self.options.method { Some(balance) } else { None };
        let is_even = own.is_some()
            && stated.is_empty()
            && (max_radius.is_none() || self.options.k.is_some())
            && has_weight;
        let limits = if is_even { vec![LoadLimit::default()] } else { stated };
        if limits.is_empty() && max_radius.is_none() && data.codes.iter().all(Option::is_none) {
            return Ok((self.predict_watched(data, Rule::Nearest, cx.monitor)?, Vec::new()));
        }
        // Rows that all weigh nothing take no room, but still need a cost.
        let weighed = Data { weights: data.weights.filter(|_| has_weight), ..*data };
        let mut shards = Shards::of_data(cx, &weighed, metric, cx.threads)?;
        let (totals, stats) =
            (Totals::gather(cx, &mut shards, metric)?, Statistics::gather(cx, &mut shards)?);
        let limits = limits.into_iter().filter(|limit| has_weight || !limit.name.is_empty());
        let rooms: Vec<_> =
            limits.map(|limit| self.room(&totals, limit, is_even)).collect::<Result<_, _>>()?;
        let routes = (self.options.route != Route::Straight).then(|| self.routes(cx, data)).transpose()?;
        let (route, objective, mut failure) = (self.options.route, Some(self.options.summed()), None);
        for tier in 0..TIERS {
            let (sizes, loads): (Vec<_>, _) =
                rooms.iter().map(|room| room.tiers[tier].clone()).partition(|limit| limit.name.is_empty());
            let (min_size, max_size) =
                sizes.into_iter().next().map_or((None, None), |limit| (limit.min, limit.max));
            let balance = Balance {
                min_size,
                max_size,
                loads,
                max_radius,
                leave_out: own.is_some_and(|own| own.leave_out),
                ..Balance::default()
            };
            let options = Options {
                metric,
                route,
                objective,
                seed: self.options.seed,
                k: Some(self.k()),
                ..Options::new(balance)
            };
            let mut rules = Rules::resolve(&options, totals.clone(), stats.centre_rule(metric))?;
            rules.loads.retain(|rule| rule.limit.is_stated() || rules.leave_out);
            (rules.is_even, rules.is_fixed, rules.may_be_empty) = (false, true, true);
            rules.given = Some(Centres::from(self.sites().into_owned()));
            if let Some(routes) = &routes {
                (rules.gauge, rules.given_places) =
                    (routes.gauge.clone(), rules.given.replace(routes.centres.clone()));
            }
            rules.classes = self.boundaries.classes.iter().map(|class| class.unwrap_or(CLASSLESS)).collect();
            let found =
                WholeFit::new(&options, &rules, &stats).attempt(cx, &mut shards, self.k(), Effort::Full);
            let found = found.and_then(|found| {
                Conclusion::new(cx, &mut shards, &options, &rules, found, routes.as_ref().map(|_| data))?
                    .within_rules(cx, &mut shards)
            });
            match found {
                Ok(found) => {
                    return Ok((
                        shards.labels(cx, &found.labelling)?,
                        rooms.into_iter().map(|room| room.grown).collect(),
                    ));
                }
                Err(error) if [ErrorKind::Infeasible, ErrorKind::GaveUp].contains(&error.kind()) => {
                    failure = Some(error)
                }
                Err(error) => return Err(error),
            }
            if rooms.iter().all(|room| room.tiers[tier] == room.tiers[TIERS - 1]) {
                break;
            }
        }
        Err(match failure {
            // More groups are no remedy for a plan that exists.
            Some(Error::Overfull { rows, k, max, .. }) => {
                let (total, room) = (rows as f64, (k as u64 * max) as f64);
                Error::NoRoom { total, room, missing: total - room }
            }
            failure => failure.unwrap_or(Error::NoRows),
        })
    }

    /// What a limit of the plan leaves for newcomers with these `totals`.
    fn room(&self, totals: &Totals, limit: LoadLimit, is_even: bool) -> Result<Room, Error> {
        let (k, coming) = (self.k(), totals.rule(limit.clone())?.masses);
        let held: Vec<_> = match self.loads.iter().find(|load| load.name == limit.name) {
            Some(load) => load.totals.clone(),
            None => self.groups.iter().map(|group| group.weight).collect(),
        };
        let (unit, arriving) = (coming.weighing.unit, coming.weight(coming.total));
        let all = held.iter().sum::<f64>() + arriving;
        if !all.is_finite() {
            return Err(Error::BadModel("its totals are too large to add up".into()));
        }
        let is_count = |(total, group): (&f64, &Group)| (total / unit - group.size as f64).abs() < 1e-6;
        let counts_rows =
            coming.weighing.uniform && all / unit < 1e15 && held.iter().zip(&self.groups).all(is_count);
        let weighing =
            if counts_rows || all == 0.0 { coming.weighing } else { Weighing::new(0.0, unit, all) };
        let (held, arriving): (Vec<_>, _) =
            (held.iter().map(|&total| weighing.mass(total)).collect(), weighing.mass(arriving));
        let masses = Masses { total: held.iter().sum::<i64>() + arriving, weighing, ..coming };
        let limits = if is_even {
            even_limits(&held, masses.total, counts_rows)
        } else {
            Limits::asked(&limit, k, &masses)
        };

        let left = |sizes: &[i64]| {
            Vec::from_iter(sizes.iter().zip(&held).map(|(size, held)| (size - held).clamp(0, arriving)))
        };
        // Sums of decimals are rounded, which must not take away room that they fill exactly.
        let slack = if counts_rows { 0.0 } else { 1e-13 * all / k as f64 };
        let bound = |sizes: &[i64], slack: f64| {
            Some(Bound::from(Vec::from_iter(
                sizes.iter().map(|&mass| if mass > 0 { (masses.weight(mass) + slack).max(0.0) } else { 0.0 }),
            )))
        };
        let (lacks, max, none) = (left(&limits.min), left(&limits.max), LoadLimit::new(&limit.name));
        let upper = LoadLimit { max: bound(&max, slack), ..none.clone() };
        let firm = match lacks.iter().fold(0i64, |sum, &lack| sum.saturating_add(lack)) <= arriving {
            true => LoadLimit { min: bound(&lacks, -slack), ..upper.clone() },
            false if counts_rows => LoadLimit { max: bound(&lacks, slack), ..none.clone() },
            false => upper.clone(),
        };
        // A group that has its share takes no more. Another may take a row that is heavier than its room,
        // and failing that, pass its share by less than a row.
        let heaviest = weighing.mass(coming.weight(coming.heaviest));
        let eased = |ease: fn(i64, i64) -> i64| {
            let sizes = max.iter().map(|&max| if max > 0 { ease(max, heaviest) } else { 0 });
            LoadLimit { max: bound(&Vec::from_iter(sizes), slack), ..none.clone() }
        };
        let tiers = match is_even {
            true => [firm, eased(i64::max), eased(i64::saturating_add), none],
            false => [firm, upper.clone(), upper.clone(), upper],
        };
        let is_implied = limit.tolerance.is_some() || (is_even && counts_rows);
        let shown = |group| {
            if is_implied {
                [&limits.min, &limits.max].map(|sizes| Some(masses.weight(sizes[group])))
            } else {
                limit.stated(group, &masses)
            }
        };
        Ok(Room { tiers, grown: (limit.name.clone(), (0..k).map(shown).collect()) })
    }
}

/// What each group may take of one load of the newcomers.
struct Room {
    /// The limits to try in turn: first those that fill the groups that have fallen short.
    tiers: [LoadLimit; TIERS],
    grown: GrownLimits,
}

/// A load's name, and each group's least and largest total once the newcomers are counted.
type GrownLimits = (String, Vec<[Option<f64>; 2]>);

/// Equal shares of `total` for the groups that do not hold more than that already.
fn even_limits(held: &[i64], total: i64, counts_rows: bool) -> Limits {
    let mut fullest_first = held.to_vec();
    fullest_first.sort_unstable_by(|a, b| b.cmp(a));
    let full = count_oversized(fullest_first.iter().copied(), total, held.len());
    let (k, total) = (held.len() - full, total - fullest_first[..full].iter().sum::<i64>());
    let margin = if counts_rows { 0.0 } else { EVEN_ENOUGH * (1.0 - 1e-9) * total as f64 / k as f64 };
    let share = Limits::about_share(k, total, margin as i64);
    Limits::alike(held.len(), share.min[0], share.max[0])
}
