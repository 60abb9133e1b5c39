//! The ever larger samples on which a fit converges before it meets all the rows.

use super::effort::{SMALL, SearchSize};
use super::sample::{Point, Sample, standing_for};
use super::strata::Strata;
use crate::numeric::{Masses, lot};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::{DrawCodes, DrawSample, Drawn, Guide, Nominate};
use crate::space::scan::{Code, Frame, owners};
use crate::space::{Multiplicity, UniqueRows};

/// Each sample is about this many times the last.
const GROWTH: usize = 4;
/// A step so short that every row is drawn, whatever its appeal.
const TAKE_ALL: f64 = 0.25;

/// Draws samples of all the rows.
pub(super) struct Sampler<'a> {
    masses: &'a Masses,
    seed: u64,
    nominated: Option<Vec<u64>>,
}

impl<'a> Sampler<'a> {
    pub fn new(masses: &'a Masses, seed: u64) -> Self {
        Self { masses, seed, nominated: None }
    }

    fn request(
        &mut self,
        cx: Context,
        shards: &mut Shards,
        size: usize,
        guide: Option<Guide>,
    ) -> Result<DrawSample, Error> {
        let Masses { rows, total, weighing, .. } = *self.masses;
        let step = if rows <= size as u64 { 0.0 } else { total as f64 / size as f64 };
        if step > 0.0 && self.nominated.is_none() {
            self.nominated = Some(shards.ask(cx, &Nominate(weighing))?);
        }
        let nominated = self.nominated.clone().unwrap_or_default();
        Ok(DrawSample { weighing, seed: self.seed, step, nominated, guide })
    }

    /// Draws about `size` points as 8-bit codes, and lends them to `job`: each value once, with the
    /// mass that it stands for, in the order of their hashes.
    pub fn with_codes<T>(
        &mut self,
        cx: Context,
        shards: &mut Shards,
        (size, guide): (usize, Option<Guide>),
        frame: &Frame,
        job: impl FnOnce(&[Point]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut draw = self.request(cx, shards, size, guide)?;
        let is_everything = draw.step <= self.masses.lightest as f64;
        draw.step = if is_everything { TAKE_ALL } else { draw.step };
        let query = DrawCodes { draw, frame: frame.clone() };
        let parts = shards.ask(cx, &query)?;
        let mut order = Vec::new();
        for (part, (_, drawn)) in (0u32..).zip(&parts) {
            order.extend(drawn.iter().zip(0u32..).map(|(drawn, row)| (drawn.copies.hash, part, row)));
        }
        let get = |&(_, part, row): &(u64, u32, u32)| -> (Code, Drawn) {
            let (codes, drawn) = &parts[part as usize];
            (codes.get(row as usize), drawn[row as usize])
        };
        order.sort_by_key(|row| row.0);
        let (mut points, mut copies) = (Vec::with_capacity(order.len()), Vec::new());
        for alike in order.chunk_by_mut(|a, b| a.0 == b.0) {
            // Different values with one hash are all but unknown, and count as the least of them.
            let by_code = |a: &(Code, Drawn), b: &(Code, Drawn)| {
                (a.0, a.1.appeal).partial_cmp(&(b.0, b.1.appeal)).unwrap_or(std::cmp::Ordering::Equal)
            };
            let Some((code, drawn)) = alike.iter().map(get).min_by(by_code) else { continue };
            copies.clear();
            copies.extend(alike.iter().map(|row| get(row).1.copies));
            let appeal = query.draw.guide.is_some().then_some(drawn.appeal);
            let mass = self.mass_of(&copies, &query.draw, appeal, is_everything);
            points.extend((mass > 0).then_some(Point { code, mass }));
        }
        drop(order);
        job(&points)
    }

    /// The mass that the copies of one value stand for in a draw.
    fn mass_of(
        &self,
        copies: &[Multiplicity],
        request: &DrawSample,
        appeal: Option<f64>,
        is_everything: bool,
    ) -> i64 {
        let (lot, rate) = (lot(copies[0].hash, self.seed), appeal.unwrap_or(1.0) * (1.0 / request.step));
        let sampled = |mass: i64| {
            let count = DrawSample::round(mass as f64 * rate, lot);
            standing_for(mass, count, request.step, appeal, lot.reverse_bits())
        };
        // Whether a lighter value was nominated depends on the shards, so it must not matter.
        match copies.iter().map(Multiplicity::mass).sum() {
            mass if is_everything => mass,
            mass if mass > self.masses.total / Nominate::SHARE => sampled(mass),
            _ => copies.iter().map(|copies| copies.count * sampled(copies.each)).sum(),
        }
    }

    /// About `size` points, or everything if that is no more.
    pub fn draw(
        &mut self,
        cx: Context,
        shards: &mut Shards,
        size: usize,
        guide: Option<Guide>,
    ) -> Result<Sample, Error> {
        let (mut request, lightest) = (self.request(cx, shards, size, guide)?, self.masses.lightest);
        loop {
            let is_everything = request.step <= lightest as f64;
            request.step = if is_everything { TAKE_ALL } else { request.step };
            let sample = self.weigh(cx, &shards.ask(cx, &request)?, &request, is_everything)?;
            // Repeated rows and uneven weights leave fewer points than the step promises.
            if is_everything || 3 * sample.len() >= size {
                return Ok(sample);
            }
            request.step *= (sample.len() + 1) as f64 / size as f64;
        }
    }

    /// Gives each value of a draw the mass that it stands for.
    fn weigh(
        &self,
        cx: Context,
        points: &UniqueRows,
        request: &DrawSample,
        is_everything: bool,
    ) -> Result<Sample, Error> {
        let nearest = match &request.guide {
            Some(guide) => owners(cx, &points.values, &guide.cells)?,
            None => Vec::new(),
        };
        let mut sample = Sample::empty(points.dims, points.len(), is_everything);
        let mut first = 0;
        while first < points.len() {
            let (row, hash) = (points.row(first), points.copies[first].hash);
            let is_alike = |&point: &usize| points.copies[point].hash == hash && points.row(point) == row;
            let copies =
                &points.copies[first..][..1 + (first + 1..points.len()).take_while(is_alike).count()];
            let appeal = request.guide.as_ref().map(|guide| guide.appeal(row, nearest[first]));
            sample.push(row, self.mass_of(copies, request, appeal, is_everything), appeal);
            first += copies.len();
        }
        Ok(sample)
    }
}

impl Sample {
    /// Thinner samples from the smallest up, each a multiple of k, and then this one unless it
    /// is too large.
    pub(super) fn levels(self, cx: Context, effort: &SearchSize) -> Result<Vec<Self>, Error> {
        let (smallest, k) = (effort.smallest(), effort.k);
        let sizes = (0..).map(|step| smallest.next_multiple_of(k) * GROWTH.pow(step));
        let sizes: Vec<_> = sizes.take_while(|&size| 2 * size <= self.len()).collect();
        let mut levels = Vec::new();
        if !sizes.is_empty() {
            let strata = Strata::new(cx, &self, smallest)?;
            levels.extend(strata.summary(&self, k).filter(|_| effort.has_limits && effort.rows > SMALL));
            levels.extend(sizes.into_iter().map(|size| strata.thin(cx, &self, size)));
        }
        let is_a_step_up =
            self.is_everything || levels.last().is_some_and(|last| self.len() > last.len() * 5 / 2);
        if levels.is_empty() || (is_a_step_up && self.len() <= effort.largest()) {
            levels.push(self);
        }
        Ok(levels)
    }
}
