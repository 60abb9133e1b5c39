//! From divided units to whole ones.

use super::relaxation::Relaxation;
use crate::assign::transport::Accuracy;
use crate::numeric::Random;
use crate::problem::{Centres, Part, Problem, tidy};
use crate::runtime::{Context, Error};

/// A unit is heavy above both this share of a group's load and this many mean units.
const HEAVY_SHARE: f64 = 0.01;
const HEAVY_UNITS: f64 = 4.0;
/// The most times that heavy units are fixed and the rest solved again.
const DIVES: usize = 4;
/// A smaller share of a copy is rounding error.
const TRACE: f64 = 1e-9;

impl Relaxation {
    /// Rounding a heavy unit upsets its groups by more than a few moves can mend. So it is fixed in one
    /// of them, and the prices move as many light units as make up for it.
    pub fn dive(&mut self, cx: Context, problem: &Problem, centres: &Centres) -> Result<(), Error> {
        for _ in 0..DIVES {
            if !self.fix_heavy_units(problem) {
                break;
            }
            self.generate(cx, problem, centres, Accuracy::Quick)?;
        }
        Ok(())
    }

    /// Returns whether any was fixed.
    fn fix_heavy_units(&mut self, problem: &Problem) -> bool {
        let (units, width, division) = (&*problem.units, problem.units.width, &mut self.division);
        let heavy = |load| {
            let of_group = HEAVY_SHARE * problem.total(load) as f64 / problem.k() as f64;
            of_group.max(HEAVY_UNITS * units.total(load) as f64 / units.count() as f64).max(1.0)
        };
        let heavy: Vec<_> = (0..width).map(heavy).collect();
        let heft = |unit| {
            units.loads(unit).iter().zip(&heavy).map(|(&load, heavy)| load as f64 / heavy).fold(0.0, f64::max)
        };
        let mut divided = Vec::new();
        for unit in (0..units.len()).filter(|&unit| heft(unit) > 1.0) {
            let parts = division.candidates.span(unit).map(|index| (division.shares[index].fract(), index));
            let parts = parts.filter(|part| (TRACE..1.0 - TRACE).contains(&part.0));
            divided.extend(
                parts.map(|(share, index)| (heft(unit), unit, share, division.candidates.all[index].group)),
            );
        }
        divided.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)).then(b.2.total_cmp(&a.2)));
        let before = self.fixed.len();
        for choices in divided.chunk_by(|a, b| a.1 == b.1) {
            let (unit, loads) = (choices[0].1, units.loads(choices[0].1));
            let has_room = |&group: &usize| {
                let totals =
                    loads.iter().zip(&division.held[group * width..]).map(|(load, held)| load + held);
                totals.zip(&problem.limits).all(|(total, limits)| total <= limits.max[group])
            };
            let mut groups = choices.iter().map(|choice| choice.3 as usize);
            // Equal sizes give way to a unit that fits nowhere.
            let first = groups.clone().next().filter(|_| problem.evenness.is_some());
            if let Some(group) = groups.find(has_room).or(first) {
                division.held[group * width..].iter_mut().zip(loads).for_each(|(held, load)| *held += load);
                division.free[unit] -= 1;
                self.fixed.push(Part { unit: unit as u32, group: group as u32, copies: 1 });
            }
        }
        self.fixed.len() > before
    }

    /// The solution in whole copies. A divided one goes where most of it is, or by lot where any of it is.
    pub fn rounded(&self, mut lots: Option<&mut Random>) -> Vec<Part> {
        let (division, mut parts, mut rests) = (&self.division, self.fixed.clone(), Vec::new());
        for (unit, &free) in division.free.iter().enumerate() {
            let mut left = free;
            for index in division.candidates.span(unit).filter(|&index| division.shares[index] > 0.0) {
                let copies = ((division.shares[index] + TRACE) as i64).min(left);
                let rest = division.shares[index] - copies as f64;
                let lot = lots.as_mut().filter(|_| rest > TRACE).map_or(1.0, |lots| lots.unit());
                rests.push((rest * lot, parts.len()));
                parts.push(Part { unit: unit as u32, group: division.candidates.all[index].group, copies });
                left -= copies;
            }
            rests.sort_by(|a, b| b.0.total_cmp(&a.0));
            rests.iter().cycle().take(left as usize).for_each(|&(_, part)| parts[part].copies += 1);
            rests.clear();
        }
        tidy(parts)
    }
}
