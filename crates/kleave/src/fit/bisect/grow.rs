//! Growing a tree of splits.
//!
//! A node's split depends on its rows alone, so many are tried in each round, ahead of need. The
//! order of the splits is then read off what is known, and is the same as if each had been tried
//! only in its turn.

use super::growth::Growth;
use super::order::Order;
use crate::fit::Found;
use crate::problem::{Bisect, Options};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::Statistics;

pub(crate) fn grow(
    cx: Context,
    shards: &mut Shards,
    stats: &Statistics,
    options: &Options,
    bisect: &Bisect,
) -> Result<Found, Error> {
    let mut growth = Growth {
        options,
        stats,
        centres: stats.centre_rule(options.metric),
        nodes: Vec::new(),
        cuts: Vec::new(),
    };
    growth.plant(cx, shards)?;
    let mut barred = Vec::new();
    loop {
        let order = Order::new(&growth, bisect, &barred)?;
        cx.report(
            "splitting",
            order.splits.len(),
            options.k.unwrap_or(0).max(order.splits.len() + order.to_try.len()),
        );
        if !order.to_measure.is_empty() || !order.to_try.is_empty() {
            growth.measure(cx, shards, &order.to_measure)?;
            growth.try_splits(cx, shards, &order.to_try)?;
            continue;
        }
        let leaves = order.splits.len() + 1;
        match (options.k, order.last_chosen) {
            // A half can have a larger radius than the whole, and mending it takes another split.
            (Some(k), Some(node)) if leaves > k => barred.push(node),
            (Some(k), _) if leaves > k || (leaves < k && !barred.is_empty()) => {
                return Err(Error::LimitsNeedMore { needed: leaves.max(k + 1), k });
            }
            _ => return Ok(growth.finish(&order.splits)),
        }
    }
}
