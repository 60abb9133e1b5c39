//! What one scan in many dimensions teaches the next, while the centres move but little.
//!
//! Rows of the same group are put in tiles together. For each tile and panel of centres, the slack
//! is how much farther every row is from all of those centres than from its own. Moving centres use
//! it up, by the triangle inequality, and a panel is scored again only once it is gone.

use crate::space::{PowerDiagram, squared};

/// The rows that are turned into columns together.
pub(super) const TILE: usize = 64;
/// The cells whose sums stay in registers together.
pub(super) const PANEL: usize = 6;
/// Tiles are formed anew after this many full scans' worth of work, since their rows drift apart.
const PATIENCE: usize = 3;

pub(super) struct Slack {
    /// The rows, tile after tile.
    pub order: Vec<u32>,
    /// By row.
    pub labels: Vec<u32>,
    /// For each tile and panel.
    slacks: Vec<f32>,
    /// The power of two that slacks were multiplied by, to fit an `f32`.
    scale: f64,
    cells: PowerDiagram,
    /// How far each centre has just moved, and the farthest in each panel.
    moves: Vec<f32>,
    panel_moves: Vec<f32>,
    scored: usize,
    scans: usize,
}

impl Slack {
    /// Whether the panels skipped can pay for reading rows out of order, in little memory.
    pub fn suits(cells: &PowerDiagram) -> bool {
        (4 * PANEL..=2048).contains(&cells.k())
            && cells.k() * cells.dims >= 4096
            && cells.prices.iter().all(|&price| price == 0.0)
    }

    pub fn new(rows: usize) -> Self {
        let (order, labels) = ((0..rows as u32).collect(), vec![0; rows]);
        Self {
            order,
            labels,
            slacks: Vec::new(),
            scale: 0.0,
            cells: PowerDiagram::default(),
            moves: Vec::new(),
            panel_moves: Vec::new(),
            scored: 0,
            scans: 0,
        }
    }

    /// Prepares for a scan with `cells`, whose distances are multiplied by `scale`.
    pub fn advance(&mut self, cells: &PowerDiagram, scale: f64) {
        let (k, size) = (cells.k(), self.order.len().div_ceil(TILE) * cells.k().div_ceil(PANEL));
        let is_comparable = self.cells.k() == k && self.scale == scale;
        let distance = |group| {
            if is_comparable { squared(cells.centre(group), self.cells.centre(group)).sqrt() } else { 0.0 }
        };
        self.moves = (0..k).map(|group| (distance(group) * scale * 1.001) as f32).collect();
        self.panel_moves =
            self.moves.chunks(PANEL).map(|moves| moves.iter().copied().fold(0.0, f32::max)).collect();
        if self.scans == 1 || self.scored > PATIENCE * size || (self.scans > 0 && !is_comparable) {
            self.sort_rows();
            self.slacks.clear();
            self.scored = 0;
        }
        self.slacks.resize(size, 0.0);
        (self.cells, self.scale, self.scans) = (cells.clone(), scale, self.scans + 1);
    }

    fn sort_rows(&mut self) {
        let mut starts = vec![0; self.cells.k() + 1];
        self.labels.iter().for_each(|&label| starts[label as usize + 1] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        for (&label, row) in self.labels.iter().zip(0..) {
            self.order[starts[label as usize]] = row;
            starts[label as usize] += 1;
        }
    }

    pub fn of_tile(&mut self, tile: usize) -> &mut [f32] {
        &mut self.slacks[tile * self.panel_moves.len()..][..self.panel_moves.len()]
    }

    /// Uses up a tile's slack, and lists the panels that have none left.
    pub fn spend(&mut self, tile: usize, panels: &mut Vec<u32>) {
        let rows = &self.order[tile * TILE..self.order.len().min((tile + 1) * TILE)];
        let own = rows
            .iter()
            .filter_map(|&row| self.moves.get(self.labels[row as usize] as usize))
            .copied()
            .fold(0.0, f32::max);
        panels.clear();
        for ((slack, moved), panel) in
            self.slacks[tile * self.panel_moves.len()..].iter_mut().zip(&self.panel_moves).zip(0..)
        {
            // The factor makes up for the rounding of the difference.
            *slack = *slack * 0.999_999 - (moved + own);
            if *slack <= 0.0 || slack.is_nan() {
                panels.push(panel);
            }
        }
        self.scored += panels.len();
    }
}
