//! Lloyd's iteration: assign the rows, move each centre to its group's mean, and repeat.
//!
//! It minimises the weighted squared distance from rows to their centres. Neither step can raise that,
//! whichever assignment is used; momentum may for a step, and is dropped for a centre that overshoots.
//! It always ends on an assignment, so the labels are the best for the centres returned. See Lloyd,
//! Least Squares Quantization in PCM (1982), and for limits Bradley, Bennett and Demiriz, Constrained
//! K-Means Clustering (2000).

use crate::assign::transport::{Accuracy, Transportation};
use crate::numeric::{ClusterSums, FixedPoint};
use crate::problem::{CentreRule, Init, Options};
use crate::runtime::{Context, Error};
use crate::shards::queries::{Assign, Farthest, Measure, Statistics};
use crate::shards::{Labelling, Shards};
use crate::space::scan::MAX_DIMS;
use crate::space::{PowerDiagram, squared};

/// A single start on wide rows is asked for to save time, so it ends at this many times the tolerance.
/// On embeddings that costs up to about 0.5% of the squared error.
const SINGLE_START: f64 = 10.0;

/// How rows get their groups.
pub(crate) enum Assignment {
    Nearest,
    /// At the least cost that meets size limits.
    Transportation(Box<Transportation>),
}

impl Assignment {
    /// Whether the best assignment costs no more than a quick one.
    fn is_always_exact(&self) -> bool {
        match self {
            Self::Transportation(transportation) => transportation.is_always_exact(),
            _ => true,
        }
    }
}

/// Whether a fit is searched on 8-bit codes: its rows are too many for trials on all of them, and its
/// centres hold too many numbers for a small sample to settle.
pub(crate) fn is_wide(rows: u64, dims: usize, k: usize) -> bool {
    rows > 10_000 && (32..=MAX_DIMS).contains(&dims) && k >= 64
}

/// The settings of the loop on one set of rows.
#[derive(Clone, Copy)]
pub(crate) struct Lloyd<'a> {
    pub fixed_point: &'a FixedPoint,
    pub rows: u64,
    pub centres: CentreRule,
    pub max_iter: usize,
    pub tol: f64,
    /// The centres stay where they are, and only the prices change.
    pub fixed: bool,
    /// Centres run on past their means, which shortens a slow drift several times over.
    pub has_momentum: bool,
    pub is_single_start: bool,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// On a sample, whose weights are its masses, for a score to compare with others.
    Trial,
    /// On all rows, ending on an optimal assignment, with the groups in order if `sorted`.
    Result { sorted: bool },
}

#[derive(Clone)]
pub(crate) struct Outcome {
    pub cells: PowerDiagram,
    /// The mean squared distance from a row to its centre, as last measured.
    pub mse: f64,
    pub iterations: usize,
    pub converged: bool,
}

impl<'a> Lloyd<'a> {
    pub fn new(options: &Options, stats: &'a Statistics, purpose: Purpose) -> Self {
        let centres = stats.centre_rule(options.metric);
        Self {
            fixed_point: &stats.fixed_point,
            rows: stats.masses.rows,
            centres,
            max_iter: options.max_iter,
            tol: options.tol,
            fixed: false,
            has_momentum: !matches!(options.init, Init::Centres(_)),
            is_single_start: options.tries == Some(1),
            purpose,
        }
    }

    /// Iterates from `cells`, and ends on an assignment. `mse` is an estimate from a coarser fit.
    pub fn run(
        &self,
        cx: Context,
        shards: &mut Shards,
        rule: &mut Assignment,
        mut cells: PowerDiagram,
        mse: Option<f64>,
    ) -> Result<Outcome, Error> {
        let is_measured = self.purpose == Purpose::Trial || (mse.is_none() && self.tol > 0.0 && !self.fixed);
        // Wide rows come here from a search on nearly all of them, and each further pass is dear.
        let is_settled = self.purpose != Purpose::Trial
            && mse.is_some()
            && self.has_momentum
            && is_wide(self.rows, cells.dims, cells.k());
        // The variance of one column is the measure, but for wide rows that would mean no move at all.
        let tol = match is_settled {
            true if self.is_single_start => SINGLE_START * self.tol,
            true => self.tol,
            false => self.tol / cells.dims as f64,
        };
        if let (Assignment::Transportation(transportation), Some(mse)) = (&mut *rule, mse)
            && is_settled
            && self.fixed_point.weighing.uniform
        {
            transportation.start_near(mse);
        }
        let mut mse = mse.unwrap_or(f64::INFINITY);
        let (mut iterations, mut converged) = (0, self.fixed);
        let (mut last_means, mut endings) = (Vec::new(), 0);
        loop {
            let is_exhausted = iterations == self.max_iter;
            let is_last = converged || is_exhausted || (is_settled && rule.is_always_exact());
            if self.purpose == (Purpose::Result { sorted: true }) && (is_last || iterations == 0) {
                self.sort(&mut cells, rule);
                last_means.clear();
            }
            let totals = self.assign(cx, shards, rule, &mut cells, is_last)?;
            let (next, step) = self.update(cx, shards, &cells, totals)?;
            let is_small = |mse: f64| step == 0.0 || (step.is_finite() && step <= tol * mse);
            // A new active set brings new noise, which a trial need not chase.
            endings += usize::from(is_last);
            let is_exhausted = is_exhausted || (self.purpose == Purpose::Trial && endings > 2 && is_last);
            if is_last && is_measured && (is_exhausted || is_small(mse)) {
                mse = self.measure(cx, shards, rule, &cells)?;
            }
            converged = is_small(mse);
            if is_exhausted || (is_last && converged) {
                return Ok(Outcome { cells, mse, iterations: iterations.max(1), converged });
            }
            cells.centres = if self.has_momentum && !converged && iterations + 1 < self.max_iter {
                self.overshoot(&cells, rule, next, &mut last_means)
            } else {
                last_means.clear();
                next
            };
            iterations += 1;
            if self.purpose != Purpose::Trial {
                cx.report("iterating", iterations, self.max_iter);
            }
        }
    }

    /// Carries each centre on in the direction that its mean is drifting, unless it has overshot.
    fn overshoot(
        &self,
        cells: &PowerDiagram,
        rule: &Assignment,
        means: Vec<f64>,
        last_means: &mut Vec<f64>,
    ) -> Vec<f64> {
        // Drifts are slowest in many dimensions, but prices must not have far to follow.
        let momentum = match rule {
            Assignment::Nearest if cells.dims >= 64 => 0.95,
            Assignment::Transportation(transportation) if transportation.is_restless() => 0.0,
            _ => 0.7,
        };
        let mut next = means.clone();
        for (group, (mean, last)) in
            next.chunks_exact_mut(cells.dims).zip(last_means.chunks_exact(cells.dims)).enumerate()
        {
            let terms = mean.iter().zip(last).zip(cells.centre(group));
            if terms.map(|((mean, last), centre)| (mean - last) * (mean - centre)).sum::<f64>() > 0.0 {
                mean.iter_mut().zip(last).for_each(|(mean, last)| *mean += momentum * (*mean - last));
                self.centres.normalise(mean);
            }
        }
        *last_means = means;
        next
    }

    /// Ties go to the lower group, so groups take their final order before the last assignment.
    fn sort(&self, cells: &mut PowerDiagram, rule: &mut Assignment) {
        let order = cells.sorted_order(self.centres.metric);
        if !order.is_sorted() {
            *cells = cells.select(&order);
            if let Assignment::Transportation(transportation) = rule {
                transportation.reorder(&order);
            }
        }
    }

    fn assign(
        &self,
        cx: Context,
        shards: &mut Shards,
        rule: &mut Assignment,
        cells: &mut PowerDiagram,
        is_last: bool,
    ) -> Result<ClusterSums, Error> {
        let accuracy = match self.purpose {
            _ if !is_last => Accuracy::Quick,
            Purpose::Trial => Accuracy::Fresh,
            Purpose::Result { .. } => Accuracy::Exact,
        };
        match rule {
            Assignment::Nearest => shards.ask(cx, &Assign::new(self.fixed_point, cells)),
            Assignment::Transportation(transportation) => {
                transportation.assign(cx, shards, self.fixed_point, cells, accuracy)
            }
        }
    }

    /// The next centres, and the mean squared step to them: infinite if an empty group was refilled.
    fn update(
        &self,
        cx: Context,
        shards: &mut Shards,
        cells: &PowerDiagram,
        mut totals: ClusterSums,
    ) -> Result<(Vec<f64>, f64), Error> {
        let mut next = cells.centres.clone();
        if self.fixed {
            return Ok((next, 0.0));
        }
        let empty: Vec<_> = (0..cells.k()).filter(|&group| totals.masses[group] == 0).collect();
        let mut gain = 0.0;
        if !empty.is_empty() {
            let outliers = shards
                .ask(cx, &Farthest { pass: Assign::new(self.fixed_point, cells), count: empty.len() })?;
            for (&group, outlier) in empty.iter().zip(outliers.rows) {
                // A row that is its group's only one gets its centre from the update below.
                if totals.masses[outlier.group] > outlier.mass {
                    totals.add(self.fixed_point, outlier.group, &outlier.point, -outlier.mass);
                    totals.add(self.fixed_point, group, &outlier.point, outlier.mass);
                    gain = f64::INFINITY;
                }
            }
        }
        let total = totals.masses.iter().sum::<i64>() as f64;
        for (group, centre) in
            next.chunks_exact_mut(cells.dims).enumerate().filter(|&(group, _)| totals.masses[group] > 0)
        {
            totals.mean(self.fixed_point, group, centre);
            self.centres.normalise(centre);
            gain += totals.masses[group] as f64 / total * squared(centre, cells.centre(group));
        }
        // Steps of rounding error alone must not keep an empty group hunting for a row.
        let is_still = next == cells.centres;
        Ok((next, if is_still { 0.0 } else { gain }))
    }

    fn measure(
        &self,
        cx: Context,
        shards: &mut Shards,
        rule: &Assignment,
        cells: &PowerDiagram,
    ) -> Result<f64, Error> {
        let unit = if self.purpose == Purpose::Trial { 1.0 } else { self.fixed_point.weighing.unit };
        let mut in_best_cells = || {
            let labelling = Labelling::Cells {
                fixed_point: self.fixed_point.clone(),
                cells: cells.clone(),
                exceptions: None,
            };
            let found = shards.ask(cx, &Measure::new(&labelling, cells, self.fixed_point))?;
            Ok((found.sse.value() / unit, found.groups.iter().map(|group| group.mass).collect::<Vec<_>>()))
        };
        let (cost, mass) = match rule {
            Assignment::Nearest => in_best_cells().map(|(cost, loads)| (cost, loads.iter().sum()))?,
            Assignment::Transportation(transportation) => transportation.cost(cells, in_best_cells)?,
        };
        Ok(cost / mass as f64)
    }
}
