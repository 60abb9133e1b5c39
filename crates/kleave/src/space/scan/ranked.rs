//! What a scan looks for, and what it finds.

use super::top::Top;

/// The most rows in one [`Ranked`].
pub(crate) const BLOCK: usize = 256;
/// The cells in a shortlist.
pub(crate) const SHORTLIST: usize = 4;

/// What a scan finds beyond each row's best cell, which is always exact. In many dimensions the
/// rest is approximate, but the same on every machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    Best,
    /// The runner-up, and how much worse it scores.
    Gap,
    /// The best few cells. Where there are fewer, k fills the list.
    Shortlist,
}

impl Goal {
    /// How many cells it names.
    pub(super) fn places(self) -> usize {
        match self {
            Self::Best => 1,
            Self::Gap => 2,
            Self::Shortlist => SHORTLIST,
        }
    }
}

/// The findings for a run of consecutive positions.
pub(crate) struct Ranked {
    pub start: usize,
    pub len: usize,
    pub(super) groups: [[u32; BLOCK]; SHORTLIST],
    pub(super) gaps: [f64; BLOCK],
}

impl Ranked {
    pub(super) fn new() -> Self {
        Self { start: 0, len: 0, groups: [[0; BLOCK]; SHORTLIST], gaps: [0.0; BLOCK] }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, offset: usize, top: &Top<f64, SHORTLIST>) {
        self.groups.iter_mut().zip(top.cells).for_each(|(groups, cell)| groups[offset] = cell as u32);
        self.gaps[offset] = top.scores[1] - top.scores[0];
    }

    /// The cells that came in the given place, from 0.
    pub fn groups(&self, place: usize) -> &[u32] {
        &self.groups[place][..self.len]
    }

    pub fn gaps(&self) -> &[f64] {
        &self.gaps[..self.len]
    }
}
