//! The limits of a seating, of which only the stated ones are hard.

use crate::problem::Limits;

/// With weights and no stated limit, groups are kept this near their share wherever that can be found.
const EVEN_ENOUGH: f64 = 0.05;

#[derive(Clone)]
pub(crate) struct Sizes {
    /// What divided rows meet.
    pub aim: Limits,
    /// What whole rows are to meet.
    pub window: Limits,
    /// How far the window may be widened if they cannot. Without it, that is an error.
    pub leeway: Option<Limits>,
}

impl Sizes {
    pub fn stated(limits: Limits) -> Self {
        Self { aim: limits.clone(), window: limits, leeway: None }
    }

    /// Equal shares of `total`, for rows none of which is heavier than a share.
    pub fn even(k: usize, total: i64, heaviest: i64) -> Self {
        let (floor, ceiling) = (total / k as i64, (total + k as i64 - 1) / k as i64);
        let about = |margin: i64| Limits {
            min: vec![(ceiling - margin).max(1).min(floor); k],
            max: vec![(floor + margin).max(ceiling); k],
        };
        // Less than the heaviest row, and than 5%, by more than the rounding of any sum of weights.
        let inside = |margin: f64| (margin * (1.0 - 1e-9)) as i64;
        let (row, near) = (inside(heaviest as f64), inside(EVEN_ENOUGH * floor as f64));
        Self { aim: about(0), window: about(row.min(near)), leeway: Some(about(row)) }
    }

    /// The same limits for a plan that should change only where they need it.
    pub fn relaxed(self) -> Self {
        Self { aim: self.window.clone(), ..self }
    }

    /// Whether groups should stay near the aim, although the window would allow a cheaper seating.
    pub fn holds_to_aim(&self) -> bool {
        self.leeway.is_some() && self.aim.min.iter().zip(&self.aim.max).all(|(min, max)| max - min <= 1)
    }
}
