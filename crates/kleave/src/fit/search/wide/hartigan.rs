//! Hartigan's method, in batches and on a few candidate groups for each point.
//!
//! Lloyd's iteration compares distances to centres that a point has itself pulled nearer. In many
//! dimensions that pull outweighs most differences between groups, and few points ever move.
//! Hartigan's method compares the true changes in squared error: a point of mass w at squared
//! distance d² saves d² M / (M − w) by leaving a group of mass M, and costs d² M / (M + w) to join one.
//! What no such move improves, no Lloyd iteration does. See Telgarsky and Vattani, Hartigan's
//! Method: k-means Clustering without Voronoi (2010).
//!
//! The distances of a batch are measured on all threads, and its moves are decided in order.

use fearless_simd::{Simd, dispatch};

use super::centres::{Centres, Move, UNPLACED};
use super::multipliers::Multiplier;
use crate::assign::transport::{Offers, price_changes};
use crate::fit::search::sample::Point;
use crate::problem::Limits;
use crate::runtime::{Context, Error};
use crate::space::scan::{BATCH, PANEL, Panel, Scores, Terms, dots, prefetch};

/// The groups that a point chooses among between two comparisons with all of them.
pub(super) const CANDIDATES: usize = 8;
/// The centres follow the moves this often in a sweep.
const BATCHES: usize = 8;
/// The points that a thread takes at a time.
const RUN: usize = 16 * BATCH;
/// How many points ahead their codes are fetched.
const AHEAD: usize = 4;

/// A point's candidates, its own group first, and what it would cost in each for each unit of mass.
#[derive(Clone, Copy)]
pub(super) struct Choices {
    /// A short list repeats its first.
    pub groups: [u32; CANDIDATES],
    pub costs: [f32; CANDIDATES],
}

/// What a sweep did, as means over the mass.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sweep {
    pub gain: f64,
    pub mse: f64,
    /// The share of the mass by which the groups miss their limits.
    pub excess: f64,
}

pub(super) struct Hartigan<'a> {
    pub points: &'a [Point<'a>],
    pub dims: usize,
    pub centres: Centres<'a>,
    /// For the first few points, which are those in use.
    pub labels: Vec<u32>,
    pub choices: Vec<Choices>,
    /// Empty without limits.
    pub multipliers: Vec<Multiplier>,
    /// How much less a point usually costs in its best group than in its next.
    pub lead: f32,
}

impl<'a> Hartigan<'a> {
    pub fn new(points: &'a [Point<'a>], dims: usize, centres: Centres<'a>) -> Self {
        let (labels, choices, multipliers) = (Vec::new(), Vec::new(), Vec::new());
        Self { points, dims, centres, labels, choices, multipliers, lead: 0.0 }
    }

    /// Takes the first `count` points into use. The new ones join at the next full sweep.
    pub fn admit(&mut self, count: usize) {
        self.labels.resize(count, UNPLACED);
        self.choices.resize(count, Choices { groups: [0; CANDIDATES], costs: [0.0; CANDIDATES] });
    }

    /// Offers every point a move: to any group if `is_full`, else to one of its candidates.
    pub fn sweep(&mut self, cx: Context, is_full: bool) -> Result<Sweep, Error> {
        let (count, mut sweep) = (self.labels.len(), Sweep::default());
        let mut placed: i64 = self.centres.masses.iter().sum();
        for (multiplier, &mass) in self.multipliers.iter_mut().zip(&self.centres.masses) {
            multiplier.stiffen(self.lead, mass as f32, placed as f32);
            if is_full {
                multiplier.relist(self.lead);
            }
        }
        // Centres must follow often, but each time costs about as much as a few points for each.
        let batch = (count / BATCHES).max(4 * self.centres.k()).next_multiple_of(2 * BATCH);
        let (mut moves, mut leads) = (Vec::new(), Vec::new());
        for first in (0..count).step_by(batch) {
            let span = first..count.min(first + batch);
            self.measure(cx, span.clone(), is_full.then_some(placed))?;
            moves.clear();
            for point in span {
                let (mass, from) = (self.points[point].mass, self.labels[point]);
                placed += if from == UNPLACED { mass } else { 0 };
                let (to, lead) = self.choose(point, placed as f32, &mut sweep);
                leads.extend((point % 16 == 0 && lead.is_finite()).then_some(lead));
                if to != from {
                    moves.push(self.shift(point, to));
                }
            }
            self.centres.follow(cx, self.points, &moves)?;
        }
        if !leads.is_empty() {
            let middle = leads.len() / 2;
            self.lead = *leads.select_nth_unstable_by(middle, f32::total_cmp).1;
        }
        for (multiplier, &mass) in self.multipliers.iter_mut().zip(&self.centres.masses) {
            sweep.excess += f64::from(multiplier.update(mass as f32, placed as f32));
        }
        let [gain, mse, excess] = [sweep.gain, sweep.mse, sweep.excess].map(|sum| sum / placed as f64);
        Ok(Sweep { gain, mse, excess })
    }

    /// Removes the last excess by the cheapest flow, if the candidates allow it. `order` has the group
    /// for each of the limits, and `prices` are in that order too.
    pub fn meet_limits(
        &mut self,
        cx: Context,
        limits: &Limits,
        order: &[u32],
        prices: &mut [f64],
    ) -> Result<(), Error> {
        self.measure(cx, 0..self.labels.len(), None)?;
        let place = |group: u32| self.multipliers[group as usize].groups.start as u32;
        let mut offers = Offers::new(vec![0; limits.k()], CANDIDATES * self.choices.len());
        // Farther than this, groups that are not candidates would be better.
        let (reach, before) = (0.5 * f64::from(self.lead), prices.to_vec());
        for (choices, point) in self.choices.iter().zip(self.points) {
            let choices = choices
                .groups
                .iter()
                .zip(choices.costs)
                .map(|(&group, cost)| (place(group), f64::from(cost)));
            let score = |&(place, cost): &(u32, f64)| cost + before[place as usize];
            let own = choices.clone().next().as_ref().map_or(0.0, score);
            offers.push(point.mass, choices.filter(|choice| score(choice) <= own + reach));
        }
        for (point, place) in offers.place(cx, limits, prices)?.groups.into_iter().enumerate() {
            self.shift(point, order[place as usize]);
        }
        let changes = price_changes(&before, prices);
        for (price, change) in prices.iter_mut().zip(changes) {
            *price += change.clamp(-reach, reach) - change;
        }
        Ok(())
    }

    /// Changes a point's label and the masses. The sums follow later.
    #[inline(always)]
    pub fn shift(&mut self, point: usize, to: u32) -> Move {
        let (mass, from) = (self.points[point].mass, std::mem::replace(&mut self.labels[point], to));
        self.centres.masses[to as usize] += mass;
        if from != UNPLACED {
            self.centres.masses[from as usize] -= mass;
        }
        Move { point: point as u32, from, to }
    }

    /// The best group for a point, and its lead over the next.
    #[inline(always)]
    fn choose(&self, point: usize, placed: f32, sweep: &mut Sweep) -> (u32, f32) {
        let (mass, own, masses) = (self.points[point].mass, self.labels[point], &self.centres.masses);
        let Choices { groups, costs } = self.choices[point];
        let mut scores = costs;
        if !self.multipliers.is_empty() {
            for (score, group) in scores.iter_mut().zip(groups) {
                // Halfway through the move.
                let half = if group == own { -0.5 } else { 0.5 } * mass as f32;
                *score +=
                    self.multipliers[group as usize].charge(masses[group as usize] as f32 + half, placed);
            }
        }
        let (mut best, mut least, mut second) = (0, scores[0], f32::INFINITY);
        for (place, &score) in scores.iter().enumerate().skip(1) {
            let larger = if score < least { least } else { score };
            second = if larger < second { larger } else { second };
            (best, least) = if score < least { (place, score) } else { (best, least) };
        }
        if own != UNPLACED && masses[own as usize] == mass {
            return (own, f32::INFINITY);
        }
        sweep.gain += mass as f64 * f64::from(scores[0] - least);
        sweep.mse += mass as f64 * f64::from(costs[best]);
        (groups[best], second - least)
    }

    /// Sets the costs of some points, and first their candidates if the mass `placed` is given.
    pub fn measure(
        &mut self,
        cx: Context,
        span: std::ops::Range<usize>,
        placed: Option<i64>,
    ) -> Result<(), Error> {
        let panels = placed.map(|placed| self.panels(cx, placed as f32)).transpose()?;
        let (centres, run) = (&self.centres, RUN.min(span.len().div_ceil(2)).next_multiple_of(BATCH));
        let runs = (self.choices[span.clone()].chunks_mut(run))
            .zip(self.points[span.clone()].chunks(run).zip(self.labels[span].chunks(run)));
        cx.map(runs.collect(), |(choices, (points, labels))| {
            dispatch!(cx.level, simd => {
                if let Some(panels) = &panels {
                    list(simd, panels, points, choices);
                }
                price(simd, centres, points, labels, choices);
            });
            cx.proceed()
        })?;
        Ok(())
    }

    /// Scores that rank the groups as the cost of joining them does, for a light point.
    fn panels(&self, cx: Context, placed: f32) -> Result<Vec<Panel>, Error> {
        let Centres { codes, inertias, masses, sphere, .. } = &self.centres;
        // On a sphere, rows lie at an angle to their centres, where about 0.7 of the pull counts.
        let pull = self.points[..32].iter().map(|point| point.mass).min().unwrap_or(1) as f32;
        let terms = |group: usize| {
            let factor = 1.0 - if sphere.is_some() { 0.7 } else { 1.0 } * pull / (inertias[group] + pull);
            let charge =
                self.multipliers.get(group).map_or(0.0, |limit| limit.charge(masses[group] as f32, placed));
            Terms { bias: factor * codes.headers[group].norm + charge, slope: factor, factor: -2.0 * factor }
        };
        cx.map((0..masses.len()).step_by(PANEL).collect(), |first| {
            Ok(Panel::new(codes, self.dims, first, terms))
        })
    }
}

/// Gives each point its best few groups among all.
#[inline(always)]
fn list<S: Simd>(simd: S, panels: &[Panel], points: &[Point], choices: &mut [Choices]) {
    let (mut scores, mut rows, mut found) = (Scores::new(panels), Vec::new(), Vec::new());
    for (batch, choices) in choices.chunks_mut(BATCH).enumerate() {
        rows.clear();
        rows.extend(
            points[batch * BATCH..].iter().take(BATCH).map(|point| (point.code, point.code.header.norm)),
        );
        scores.fill(simd.level(), panels, &rows);
        for (row, choices) in choices.iter_mut().enumerate() {
            if let Some(next) = points.get((batch + 1) * BATCH + row) {
                prefetch(simd, next.code.bytes);
            }
            scores.list(simd, row, scores.reached_by(simd, row, CANDIDATES).min(f32::MAX), &mut found);
            choices.groups = [found.first().map_or(0, |best| best.group()); CANDIDATES];
            choices.groups.iter_mut().zip(&found).for_each(|(group, found)| *group = found.group());
        }
    }
}

/// Puts each point's own group first among its candidates, and sets their costs.
#[inline(always)]
fn price<S: Simd>(simd: S, centres: &Centres, points: &[Point], labels: &[u32], choices: &mut [Choices]) {
    // On a sphere only the part of the pull that runs along it counts: 1 − d² / 4r² of it.
    let curvature = centres.sphere.map_or(0.0, |sphere| 0.25 / (sphere.radius * sphere.radius));
    for (index, (Choices { groups, costs }, &own)) in choices.iter_mut().zip(labels).enumerate() {
        prefetch(simd, points[(index + AHEAD).min(points.len() - 1)].code.bytes);
        let (code, mass) = (points[index].code, points[index].mass as f32);
        let first = groups[0];
        if own != UNPLACED && own != first {
            let place = groups.iter().position(|&group| group == own).unwrap_or(CANDIDATES - 1);
            (groups[0], groups[place]) = (own, first);
        }
        let dots = dots(simd, code, &centres.codes, *groups);
        let (mut norms, mut inertias, mut pulls) =
            ([0.0; CANDIDATES], [0.0; CANDIDATES], [-mass; CANDIDATES]);
        for (place, &group) in groups.iter().enumerate() {
            (norms[place], inertias[place]) =
                (centres.codes.headers[group as usize].norm, centres.inertias[group as usize]);
        }
        pulls[0] = if own == UNPLACED { -mass } else { mass };
        for place in 0..CANDIDATES {
            let squared = code.header.norm + norms[place] - 2.0 * dots[place];
            let rest = inertias[place] - pulls[place];
            let rest = if rest > 1e-3 * mass { rest } else { 1e-3 * mass };
            let cost = squared * (1.0 + pulls[place] * (1.0 - curvature * squared) / rest);
            costs[place] = if place > 0 && groups[place] == groups[0] { f32::INFINITY } else { cost };
        }
    }
}
