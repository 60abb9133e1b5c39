//! A start for centres that are rows: drawn far apart, then swapped for better rows as in FasterPAM
//! (Schubert and Rousseeuw, 2021). A row is weighed only against the groups around it, so nothing here
//! takes time or memory for all pairs.

use crate::numeric::Random;
use crate::problem::{BEYOND_RADIUS, Centres, Gauge, Problem};
use crate::runtime::{Context, Error};
use crate::space::NONE;

/// The distances that a search may look at: this many, and this many for each row.
const WORK: [usize; 2] = [40_000_000, 400];
/// A distance along links takes as long to find as this many others.
const ALONG_LINKS: usize = 16;
/// Finding a row's two nearest centres takes as long as this many distances.
const RANKING: usize = 4;

/// Some of a problem's units, as weighted points.
pub(super) struct Swaps<'a> {
    gauge: &'a Gauge,
    points: Centres,
    weights: Vec<f64>,
    /// The greatest cost within the radius.
    reach: f64,
}

/// How the points stand with some medoids. Those that reach none form one more group.
struct Standing {
    /// For each point, the (cost, group) of its two nearest medoids.
    near: Vec<[(f64, usize); 2]>,
    members: Vec<Vec<usize>>,
    /// For each group, itself and those that it shares points with as their first and second.
    around: Vec<Vec<usize>>,
    /// What it would cost to lose each medoid.
    losses: Vec<f64>,
    cost: f64,
}

impl<'a> Swaps<'a> {
    pub fn new(problem: &'a Problem, members: &[usize]) -> Self {
        let (units, costs) = (&*problem.units, &problem.costs);
        let points = members.iter().flat_map(|&unit| units.position(unit)).copied().collect();
        let weight =
            |&unit: &usize| units.all[unit].weight.max(costs.least_weight) * units.all[unit].copies as f64;
        Self {
            gauge: &costs.gauge,
            points: Centres { dims: units.dims, points },
            weights: members.iter().map(weight).collect(),
            reach: costs.reach.map_or(f64::INFINITY, |reach| costs.gauge.cost(reach)),
        }
    }

    /// `k` centres, after a `share` of the usual work.
    pub fn search(&self, cx: Context, k: usize, share: f64, random: &mut Random) -> Result<Centres, Error> {
        let (count, mut medoids) = (self.weights.len(), self.draw(cx, k, random)?);
        let is_along_links = self.gauge.paths().is_some();
        let allowed = (share * (WORK[0] + WORK[1] * count) as f64) as usize
            / if is_along_links { ALONG_LINKS } else { 1 };
        let (mut order, mut is_untried) = (Vec::from_iter(0..count), vec![true; count]);
        random.shuffle(&mut order);
        let (mut best, mut work, mut setbacks) = ((f64::INFINITY, medoids.clone()), 0, 0);
        while k > 1 && setbacks < 3 {
            let standing = self.standing(cx, &medoids)?;
            match standing.cost < best.0 {
                true => best = (standing.cost, medoids.clone()),
                false => setbacks += 1,
            }
            work += RANKING * count;
            let mut by_loss = Vec::from_iter(0..k);
            by_loss.sort_by(|&a, &b| standing.losses[a].total_cmp(&standing.losses[b]));
            // A swap makes the standing of the groups about it stale until the next sweep.
            let (mut is_stale, mut lengths) = (vec![false; k + 1], Vec::new());
            for &point in &order {
                let (home, around) = (standing.near[point][0].1, &standing.around[standing.near[point][0].1]);
                if work > allowed
                    || !is_untried[point]
                    || around.iter().any(|&group| group < k && is_stale[group])
                {
                    continue;
                }
                is_untried[point] = false;
                let spare = by_loss.iter().copied().find(|&group| !is_stale[group]);
                let (change, group) = self.best_swap(&standing, point, spare, &mut lengths, &mut work);
                if change < -1e-12 * standing.cost {
                    (medoids[group], is_stale[home]) = (point, true);
                    standing.around[group].iter().for_each(|&near| is_stale[near] = true);
                }
            }
            if !is_stale.contains(&true) {
                break;
            }
            let stale = standing.members.iter().zip(is_stale).filter(|(_, is_stale)| *is_stale);
            stale.flat_map(|(members, _)| members).for_each(|&point| is_untried[point] = true);
        }
        Ok(self.points.select(&best.1))
    }

    /// Draws points in proportion to their cost, as k-means++ does, but a growing batch at a time.
    fn draw(&self, cx: Context, k: usize, random: &mut Random) -> Result<Vec<usize>, Error> {
        let mut medoids = vec![random.weighted(&self.weights)];
        while medoids.len() < k {
            let Standing { near, .. } = self.standing(cx, &medoids)?;
            // The first arrivals of exponential clocks are a draw without replacement.
            let clock =
                |point: usize| -libm::log(1.0 - random.unit()) / (self.weights[point] * near[point][0].0);
            let mut clocks: Vec<_> = (0..near.len()).map(clock).map(f64::abs).zip(0..).collect();
            medoids.iter().for_each(|&point| clocks[point].0 = f64::NAN);
            clocks.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            // One to a group, or two might land in the same gap.
            let (mut is_split, batch) =
                (vec![false; medoids.len() + 1], medoids.len().div_ceil(3).min(k - medoids.len()));
            let drawn = clocks.iter().take(4 * batch).map(|clock| clock.1);
            medoids.extend(
                drawn.filter(|&point| !std::mem::replace(&mut is_split[near[point][0].1], true)).take(batch),
            );
        }
        Ok(medoids)
    }

    fn charge(&self, cost: f64) -> f64 {
        if cost > self.reach { BEYOND_RADIUS * cost } else { cost }
    }

    fn standing(&self, cx: Context, medoids: &[usize]) -> Result<Standing, Error> {
        let (k, greatest) = (medoids.len(), self.gauge.greatest_cost().unwrap_or(0.0));
        let found =
            self.gauge.nearest(cx, &self.points.points, &self.points.select(medoids), &vec![0.0; k], 2)?;
        let charged = |(cost, group)| match group {
            NONE => (self.charge(greatest), k),
            _ => (self.charge(cost), group as usize),
        };
        let near: Vec<_> = found.as_chunks::<2>().0.iter().map(|pair| pair.map(charged)).collect();
        let (mut members, mut losses, mut cost) = (vec![Vec::new(); k + 1], vec![0.0; k + 1], 0.0);
        let mut around: Vec<_> = (0..=k).map(|group| vec![group]).collect();
        for (point, &[first, second]) in near.iter().enumerate() {
            members[first.1].push(point);
            losses[first.1] += self.weights[point] * (second.0 - first.0);
            cost += self.weights[point] * first.0;
            if second.1 < k && !around[first.1].contains(&second.1) {
                around[first.1].push(second.1);
                around[second.1].push(first.1);
            }
        }
        around[..k].iter_mut().for_each(|around| around.push(k));
        Ok(Standing { near, members, around, losses, cost })
    }

    /// The least change in cost if `point` takes the place of a medoid around it, or of the `spare`
    /// one, and that medoid's group.
    fn best_swap(
        &self,
        standing: &Standing,
        point: usize,
        spare: Option<usize>,
        lengths: &mut Vec<f64>,
        work: &mut usize,
    ) -> (f64, usize) {
        let Standing { near, members, around, losses, .. } = standing;
        let (groups, mut shared) = (&around[near[point][0].1], 0.0);
        let others = || groups.iter().flat_map(|&group| &members[group]);
        self.gauge.lengths(
            others().map(|&other| self.points.point(other)),
            self.points.point(point),
            lengths,
        );
        *work += lengths.len();
        let (mut best, mut lengths) =
            (spare.map_or((f64::INFINITY, 0), |group| (losses[group], group)), lengths.iter());
        for &group in groups {
            let mut loss = losses[group];
            for (&other, &length) in members[group].iter().zip(&mut lengths) {
                let ([(first, _), (second, _)], cost) = (near[other], self.charge(self.gauge.cost(length)));
                shared += self.weights[other] * (cost - first).min(0.0);
                loss += self.weights[other] * (cost.max(first) - second).min(0.0);
            }
            if loss < best.0 && group + 1 < members.len() {
                best = (loss, group);
            }
        }
        (best.0 + shared, best.1)
    }
}
