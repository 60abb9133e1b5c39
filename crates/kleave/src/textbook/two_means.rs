//! One textbook split: 2-means from a cluster's extreme points.
//!
//! Centres are exact fractions. A point's side is read from a floating-point score when that is
//! beyond its error bound, and from integers otherwise.

use dashu_int::IBig;

use super::exact::{Grid, Point, Sum, bit_length, dot, quotient};

/// A run ends once no squared shift of a centre reaches one over this.
const INVERSE_SQUARED_SHIFT: u64 = 1_000_000_000_000;

/// A full pass keeps the points that the boundary could reach in this many steps like its last.
const BAND_STEPS: f64 = 12.0;

/// The mean of some points, as their sum and their number.
#[derive(Clone)]
pub(super) struct Mean {
    pub sum: Vec<IBig>,
    pub count: usize,
}

impl Mean {
    /// The vector from this mean to `other`, times both counts.
    pub fn scaled_step_to(&self, other: &Self) -> Vec<IBig> {
        self.sum.iter().zip(&other.sum).map(|(from, to)| to * self.count - from * other.count).collect()
    }

    fn is_close_to(&self, other: &Self, grid: &Grid) -> bool {
        let step = self.scaled_step_to(other);
        let counts = IBig::from(self.count) * other.count;
        dot(&step, &step) * INVERSE_SQUARED_SHIFT < (&counts * &counts) << (-2 * grid.exponent) as usize
    }
}

/// The rows of one cluster, stored together.
pub(super) struct Cluster<'a> {
    pub grid: &'a Grid,
    pub rows: &'a mut [u32],
    pub values: &'a mut [f64],
}

/// The end of a 2-means run.
pub(super) struct Halves {
    /// The means of the left and the right side.
    pub sides: [Mean; 2],
    /// The centres whose bisector parts the sides.
    pub poles: [Mean; 2],
    pub rounds: usize,
}

impl Cluster<'_> {
    fn point(&self, index: usize) -> Point<'_> {
        Point { row: self.rows[index], values: &self.values[index * self.grid.dims..][..self.grid.dims] }
    }

    /// Runs 2-means and moves the left side's rows to the front. `None` if all points are the same.
    pub fn split(&mut self, whole: &Mean) -> Option<Halves> {
        let (least, greatest) = self.extremes()?;
        let mut poles = [least, greatest].map(|point| Mean { sum: self.grid.steps(point), count: 1 });
        let mut run = Run::new(self);
        run.assign(&poles);
        let mut rounds = 0;
        loop {
            rounds += 1;
            let means = run.means(whole);
            let settled = means.iter().zip(&poles).all(|(new, old)| new.is_close_to(old, self.grid));
            poles = means;
            if !run.assign(&poles) || settled {
                break;
            }
        }
        let (sides, goes_right) = (run.means(whole), run.goes_right);
        self.gather_left(&goes_right, sides[0].count);
        Some(Halves { sides, poles, rounds })
    }

    fn extremes(&self) -> Option<(Point<'_>, Point<'_>)> {
        let (mut least, mut greatest) = (self.point(0), self.point(0));
        for point in (1..self.rows.len()).map(|index| self.point(index)) {
            if point.values[0] <= least.values[0] && self.grid.compare(point, least).is_lt() {
                least = point;
            } else if point.values[0] >= greatest.values[0] && self.grid.compare(point, greatest).is_gt() {
                greatest = point;
            }
        }
        self.grid.compare(least, greatest).is_lt().then_some((least, greatest))
    }

    fn gather_left(&mut self, goes_right: &[bool], left: usize) {
        let dims = self.grid.dims;
        let strays = (0..left).filter(|&index| goes_right[index]);
        let partners = (left..goes_right.len()).filter(|&index| !goes_right[index]);
        for (a, b) in strays.zip(partners) {
            self.rows.swap(a, b);
            (0..dims).for_each(|j| self.values.swap(a * dims + j, b * dims + j));
        }
    }
}

/// The bisector of two centres. A point `p` goes right when `scale × p·normal > threshold`.
struct Bisector {
    normal: Vec<IBig>,
    scale: IBig,
    threshold: IBig,
    rounded: Plane,
}

/// A bisector in floating point, about the cluster's first point so that offsets cost no precision.
#[derive(Clone)]
struct Plane {
    normal: Vec<f64>,
    offset: f64,
    /// No score in the cluster is further than this from its true value.
    error: f64,
}

impl Plane {
    /// A bound on how far any score in the cluster differs between the two planes.
    fn drift(&self, other: &Self, reach: &[f64]) -> f64 {
        let turns =
            self.normal.iter().zip(&other.normal).zip(reach).map(|((a, b), reach)| (a - b).abs() * reach);
        turns.sum::<f64>() + (self.offset - other.offset).abs() + 2.0 * (self.error + other.error)
    }
}

/// The points that were within `margin` of a plane. No other changes side until the plane has drifted that far.
struct Band {
    plane: Plane,
    margin: f64,
    members: Vec<u32>,
}

/// The state of a 2-means run between rounds.
struct Run<'a> {
    cluster: &'a Cluster<'a>,
    /// The farthest that any point lies from the first, in each dimension.
    reach: Vec<f64>,
    goes_right: Vec<bool>,
    right: Mean,
    moved: Sum<'a>,
    last: Option<Plane>,
    band: Option<Band>,
}

impl<'a> Run<'a> {
    fn new(cluster: &'a Cluster<'a>) -> Self {
        let dims = cluster.grid.dims;
        let mut reach = vec![0.0; dims];
        for row in cluster.values.chunks_exact(dims) {
            for ((reach, x), anchor) in reach.iter_mut().zip(row).zip(cluster.point(0).values) {
                *reach = (x - anchor).abs().max(*reach);
            }
        }
        Self {
            cluster,
            reach,
            goes_right: vec![false; cluster.rows.len()],
            right: Mean { sum: vec![IBig::ZERO; dims], count: 0 },
            moved: Sum::new(cluster.grid),
            last: None,
            band: None,
        }
    }

    fn means(&self, whole: &Mean) -> [Mean; 2] {
        let sum = whole.sum.iter().zip(&self.right.sum).map(|(all, right)| all - right).collect();
        [Mean { sum, count: whole.count - self.right.count }, self.right.clone()]
    }

    fn bisector(&self, [left, right]: &[Mean; 2]) -> Bisector {
        let (grid, anchor) = (self.cluster.grid, self.cluster.point(0));
        let normal = left.scaled_step_to(right);
        let scale = IBig::from(left.count) * right.count * 2;
        let middle = left.sum.iter().zip(&right.sum).map(|(a, b)| a * right.count + b * left.count);
        let threshold: IBig = middle.zip(&normal).map(|(m, w)| m * w).sum();

        // Dividing by the counts and a power of two keeps the normal near 1 and steady between rounds.
        let longest = normal.iter().map(bit_length).max().unwrap_or(0);
        let counts_bits = bit_length(&scale) as i32;
        let rough = normal
            .iter()
            .map(|w| quotient(w, &scale, counts_bits - longest as i32).abs())
            .fold(0.0, f64::max);
        let power = counts_bits - longest as i32 - libm::ilogb(rough) - 1;
        let unit: Vec<f64> = normal.iter().map(|w| quotient(w, &scale, power)).collect();
        let beyond_anchor = &threshold - dot(&grid.steps(anchor), &normal) * &scale;
        let offset = quotient(&beyond_anchor, &(&scale * &scale), power + grid.exponent);

        let (mut size, mut underflow) = (offset.abs(), 1.0);
        for ((w, reach), x) in unit.iter().zip(&self.reach).zip(anchor.values) {
            size += w.abs() * if grid.is_rounded() { reach + x.abs() } else { *reach };
            underflow += reach + 1.0;
        }
        // Twice the size bounds every partial sum, so a score that overflows has an infinite error.
        let error = 2.0 * size * ((grid.dims + 8) as f64 * f64::EPSILON) + underflow * f64::MIN_POSITIVE;
        Bisector { normal, scale, threshold, rounded: Plane { normal: unit, offset, error } }
    }

    /// Sends every point to the nearer pole, and says whether any changed side.
    fn assign(&mut self, poles: &[Mean; 2]) -> bool {
        let bisector = self.bisector(poles);
        let plane = &bisector.rounded;
        let step = self.last.replace(plane.clone()).map_or(0.0, |last| plane.drift(&last, &self.reach));
        let margin = BAND_STEPS * step;
        let usable = |band: &Band| {
            plane.drift(&band.plane, &self.reach) < band.margin && band.margin < BAND_STEPS * margin
        };
        let mut changed = false;
        if let Some(band) = self.band.take().filter(usable) {
            for &index in &band.members {
                changed |= self.place(index as usize, &bisector).1;
            }
            self.band = Some(band);
        } else {
            let mut members = Vec::new();
            for index in 0..self.goes_right.len() {
                let (score, moved) = self.place(index, &bisector);
                changed |= moved;
                if score.abs() <= margin {
                    members.push(index as u32);
                }
            }
            self.band = Some(Band { plane: bisector.rounded, margin, members });
        }
        self.moved.drain_into(&mut self.right.sum);
        changed
    }

    /// Decides one point's side. Returns its rounded score and whether it moved.
    #[inline(always)]
    fn place(&mut self, index: usize, bisector: &Bisector) -> (f64, bool) {
        let (point, plane) = (self.cluster.point(index), &bisector.rounded);
        let terms = point.values.iter().zip(self.cluster.values.iter()).zip(&plane.normal);
        let score = terms.fold(-plane.offset, |score, ((x, anchor), w)| score + (x - anchor) * w);
        let right = if score.abs() > plane.error {
            score > 0.0
        } else {
            dot(&self.cluster.grid.steps(point), &bisector.normal) * &bisector.scale > bisector.threshold
        };
        let moved = right != self.goes_right[index];
        if moved {
            let sign = if right { 1 } else { -1 };
            self.goes_right[index] = right;
            self.moved.add(point, sign);
            self.right.count = self.right.count.wrapping_add_signed(sign as isize);
        }
        (score, moved)
    }
}
