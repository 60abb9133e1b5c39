//! The choices of wide rows that lie near a boundary, without the rows themselves.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::numeric::{Weighing, hash_row, with_values};
use crate::runtime::{Context, Error, vectorised};
use crate::shards::{Query, Shard};
use crate::space::scan::{ByteFilter, Frame};
use crate::space::{PowerDiagram, squared};

/// For each row, the cells that score within about `window` of its best.
#[derive(Serialize, Deserialize)]
pub(crate) struct Contenders<'a> {
    pub weighing: Weighing,
    pub cells: Cow<'a, PowerDiagram>,
    pub window: f64,
    /// A number for each cell. Alike cells can fill a row's list, so it also gets its best cell of
    /// another family.
    pub families: Cow<'a, [u32]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Choices {
    /// For each cell, the mass of the rows that have no other choice.
    pub decided: Vec<i64>,
    pub rows: Vec<Contested>,
    /// Groups and exact squared distances, row after row.
    pub choices: Vec<(u32, f64)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Contested {
    pub hash: u64,
    pub mass: i64,
    pub choices: std::ops::Range<usize>,
}

impl Query for Contenders<'_> {
    const TAG: u8 = 14;
    type Answer = Choices;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Choices, Error> {
        let (rows, cells) = (&shard.rows, &*self.cells);
        let mut all = Choices { decided: vec![0; cells.k()], rows: Vec::new(), choices: Vec::new() };
        let filter = ByteFilter::new(cx.level, cells, Frame::around(cx.level, cells));
        filter.contenders(cx, rows.values(), self.window, &self.families, &mut |row, found| {
            let mass = rows.mass(&self.weighing, row);
            with_values!(rows.values(), values => {
                let (point, first) = (&values[row * rows.dims..][..rows.dims], all.choices.len());
                match found {
                    [] => all.decided[cells.owner(point) as usize] += mass,
                    [only] => all.decided[only.group() as usize] += mass,
                    _ if mass == 0 => {}
                    _ => vectorised!(cx.level, {
                        for cell in found {
                            all.choices.push((cell.group(), squared(point, cells.centre(cell.group() as usize))));
                        }
                        all.rows.push(Contested { hash: hash_row(point), mass, choices: first..all.choices.len() });
                    }),
                }
            });
        })?;
        Ok(all)
    }

    fn merge(all: &mut Choices, next: Choices) {
        all.decided.iter_mut().zip(next.decided).for_each(|(mass, more)| *mass += more);
        let before = all.choices.len();
        let moved = |row: Contested| Contested {
            choices: row.choices.start + before..row.choices.end + before,
            ..row
        };
        all.rows.extend(next.rows.into_iter().map(moved));
        all.choices.extend(next.choices);
    }
}
