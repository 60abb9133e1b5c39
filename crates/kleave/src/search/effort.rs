//! How much searching a fit gets. Effort is counted in descents, never in seconds, so that the
//! result does not depend on the machine.

/// Up to this many rows, the search runs on all of them and the defaults spend time on quality.
pub(super) const SMALL: u64 = 10_000;
/// The driver never holds more points, or values, than this, unless k needs them.
const MAX_POINTS: usize = 1 << 18;
const MAX_VALUES: usize = 1 << 23;

#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub rows: u64,
    pub dims: usize,
    pub k: usize,
    pub has_limits: bool,
    pub tries: Option<usize>,
}

/// The descents on one sample.
pub(super) struct Schedule {
    /// From new starts on the first sample, and from the best of the last one on the others.
    pub openings: usize,
    pub jolts: usize,
}

impl Effort {
    /// The points of the first sample.
    pub fn smallest(&self) -> usize {
        let each = tune("EACH", 32.0) as usize + 2 * self.dims.min(32);
        (self.k * each).min((MAX_POINTS / 2).max(8 * self.k)).max(1024)
    }

    /// The points that come to the driver, from which all samples are thinned.
    pub fn drawn(&self) -> usize {
        let (rows, smallest) = (self.rows as usize, self.smallest());
        if self.rows <= SMALL || rows <= 3 * smallest {
            return rows;
        }
        (rows / 4).max(40 * smallest).min(MAX_POINTS).min(MAX_VALUES / self.dims).max(2 * smallest)
    }

    /// The most points that the last sample may have. More are hardly cheaper than all the rows.
    pub fn largest(&self) -> usize {
        (if self.rows <= SMALL { self.rows } else { self.rows / 3 }) as usize
    }

    pub fn schedule(&self, rung: usize, points: usize, is_everything: bool) -> Schedule {
        let is_small = self.rows <= SMALL && is_everything;
        if let Some(tries) = self.tries {
            let openings = if rung == 0 { tries } else { tries.div_ceil(4usize.saturating_pow(rung as u32)) };
            let jolts = (openings - 1).saturating_mul(if is_small { 8 } else { 3 });
            return Schedule { openings, jolts };
        }
        // Even a few points take some time for each group.
 let cost = points.max(tune("PK", 12.0) as usize * self.k) as f64 * (1.0 + self.dims as f64 / 32.0) * (1.0 + self.k as f64 / 400.0);
        if !self.has_limits {
            let work =
                if rung == 0 { tune("KW", 16.0) } else { tune("KU", 1.5) } * self.rows.max(SMALL) as f64;
            let descents = ((work / cost) as usize).min(tune("KD", 24.0) as usize).min(if rung == 0 { 4 * self.k } else { self.k / 2 });
            return match rung {
                0 => Schedule { openings: (descents / 6).max(1), jolts: descents.max(4) },
                _ if is_small => Schedule { openings: 2, jolts: 6 },
                _ if descents < 4 => Schedule { openings: 1, jolts: 0 },
                _ => Schedule { openings: (descents / 6).max(2), jolts: descents },
            };
        }
        let work = if self.rows <= SMALL {
            tune("SW", 300_000.0)
        } else {
            (self.rows as f64 * self.k as f64).sqrt().min(8000.0) * self.k.clamp(30, 50) as f64 * tune("LR", 1.0)
        };
        // In small groups, moves and swaps go on for long.
        let cost = if is_small {
            cost * (1.0 + (self.dims.min(128) * self.k) as f64 / points as f64 / 6.0)
        } else {
            cost
        };
        let descents = ((work / cost / (1 << rung.min(8)) as f64) as usize).min(16 * self.k).max(1);
        let openings = if rung == 0 { descents.div_ceil(3) } else { descents.div_ceil(2).min(16) };
        Schedule { openings, jolts: descents - openings }
    }
}

pub(crate) fn tune(name: &str, default: f64) -> f64 {
    static SET: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        std::env::vars()
            .filter_map(|(name, text)| Some((name.strip_prefix("T_")?.to_owned(), text.parse().ok()?)))
            .collect()
    });
    SET.iter().find(|pair| pair.0 == name).map_or(default, |pair| pair.1)
}
