//! The groups' sums in `f32`, and their centres as 8-bit codes.

use fearless_simd::dispatch;

use crate::fit::search::sample::Point;
use crate::numeric::sum_over;
use crate::runtime::{Context, Error};
use crate::space::scan::{Codes, Frame, Header, prefetch, quantise};

pub(super) const UNPLACED: u32 = u32::MAX;
/// How many moves ahead a point is fetched.
const AHEAD: usize = 4;

/// A point that leaves one group, or [`UNPLACED`], for another.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub point: u32,
    pub from: u32,
    pub to: u32,
}

/// The sphere that centres are put back on, in a frame's coordinates.
pub(super) struct Sphere {
    middle: Vec<f32>,
    pub radius: f32,
}

impl Sphere {
    pub fn new(frame: &Frame, radius: f64) -> Self {
        let mut middle = vec![0.0; frame.width()];
        frame.enter(&vec![0.0; frame.origin.len()], &mut middle);
        Self { middle, radius: (radius * frame.scale) as f32 }
    }
}

pub(super) struct Centres<'a> {
    pub sphere: Option<&'a Sphere>,
    sums: Vec<f32>,
    /// Kept by the caller, who decides the moves.
    pub masses: Vec<i64>,
    pub codes: Codes,
    /// The mass that holds each centre in place. On a sphere, rows that point apart hold it less.
    pub inertias: Vec<f32>,
}

impl<'a> Centres<'a> {
    pub fn new(width: usize, sphere: Option<&'a Sphere>) -> Self {
        Self {
            sphere,
            sums: Vec::new(),
            masses: Vec::new(),
            codes: Codes::new(width, 0),
            inertias: Vec::new(),
        }
    }

    pub fn k(&self) -> usize {
        self.masses.len()
    }

    /// Adds an empty group, and returns its number.
    pub fn add_group(&mut self) -> u32 {
        self.masses.push(0);
        self.inertias.push(0.0);
        self.codes.headers.push(Header::default());
        self.sums.resize(self.k() * self.codes.width, 0.0);
        self.codes.bytes.resize(self.sums.len(), 0);
        self.k() as u32 - 1
    }

    /// Empties the sums, so that they can be made anew without the rounding errors of past moves.
    pub fn clear_sums(&mut self) {
        self.sums.fill(0.0);
    }

    /// Brings the sums and codes up to date. Each thread takes some of the groups and all their
    /// moves in order, so the threads change no bit.
    pub fn follow(&mut self, cx: Context, points: &[Point], moves: &[Move]) -> Result<(), Error> {
        let (width, run) = (self.codes.width, self.k().div_ceil(cx.threads));
        let Self { sphere, sums, masses, codes, inertias } = self;
        let parts = (sums.chunks_mut(run * width).zip(codes.bytes.chunks_mut(run * width)))
            .zip(codes.headers.chunks_mut(run).zip(inertias.chunks_mut(run)));
        cx.map(parts.zip((0..).step_by(run)).collect(), |(((sums, bytes), (headers, inertias)), first)| {
            let (mut is_moved, mut centre) = (vec![false; headers.len()], vec![0.0; width]);
            let is_mine = |group: u32| (group as usize).wrapping_sub(first) < run;
            let moves: Vec<_> = moves.iter().filter(|step| is_mine(step.from) | is_mine(step.to)).collect();
            dispatch!(cx.level, simd => {
                for (index, step) in moves.iter().enumerate() {
                    prefetch(simd, points[moves[(index + AHEAD).min(moves.len() - 1)].point as usize].code.bytes);
                    let point = points[step.point as usize];
                    for (group, sign) in [(step.from, -1.0), (step.to, 1.0)] {
                        if is_mine(group) {
                            let place = group as usize - first;
                            point.code.add_to(&mut sums[place * width..][..width], sign * point.mass as f32);
                            is_moved[place] = true;
                        }
                    }
                }
                for place in 0..headers.len() {
                    if is_moved[place] {
                        let sum = &sums[place * width..][..width];
                        inertias[place] = locate(sum, masses[first + place], *sphere, &mut centre);
                        headers[place] = quantise(simd, &centre, &mut bytes[place * width..][..width]);
                    }
                }
            });
            Ok(())
        })?;
        Ok(())
    }

    /// A group's centre before rounding.
    pub fn centre(&self, group: usize) -> Vec<f32> {
        let (width, mut centre) = (self.codes.width, vec![0.0; self.codes.width]);
        locate(&self.sums[group * width..][..width], self.masses[group], self.sphere, &mut centre);
        centre
    }
}

/// Writes the centre of a group, and returns its inertia.
#[inline(always)]
fn locate(sum: &[f32], mass: i64, sphere: Option<&Sphere>, centre: &mut [f32]) -> f32 {
    let share = 1.0 / mass.max(1) as f32;
    centre.iter_mut().zip(sum).for_each(|(x, sum)| *x = sum * share);
    let Some(Sphere { middle, radius }) = sphere else { return mass as f32 };
    let squared = sum_over(centre, middle, |x, middle| f64::from(x - middle) * f64::from(x - middle));
    let length = (squared.sqrt() as f32 / radius).max(1e-6);
    centre.iter_mut().zip(middle).for_each(|(x, middle)| *x = middle + (*x - middle) * (1.0 / length));
    mass as f32 * length
}
