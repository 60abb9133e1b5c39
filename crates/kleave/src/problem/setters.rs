//! Chained setters for the options, whose fields document the meaning of each.

use super::options::{Balance, Bisect, Bound, Init, LoadLimit, Moves, Objective, Options, Route, SplitBy};
use crate::space::Metric;

macro_rules! setters {
    ($owner:ident { $($field:ident: $kind:ty => $wrap:expr,)* }) => {
        impl $owner {
            $(
                #[doc = concat!("Sets [`", stringify!($field), "`](field@Self::", stringify!($field), ").")]
                #[must_use]
                pub fn $field(mut self, $field: $kind) -> Self {
                    self.$field = $wrap;
                    self
                }
            )*
        }
    };
}

setters!(Options {
    k: usize => Some(k),
    metric: Metric => metric,
    route: Route => route,
    objective: Objective => Some(objective),
    row_centres: bool => row_centres,
    init: Init => init,
    tries: usize => Some(tries),
    seed: u64 => seed,
    max_iter: usize => max_iter,
    tol: f64 => tol,
    threads: usize => Some(threads),
});

setters!(Bisect {
    split_by: SplitBy => split_by,
    max_size: f64 => Some(max_size),
    max_radius: f64 => Some(max_radius),
    refine: bool => refine,
    connected: bool => connected,
    textbook: bool => textbook,
});

setters!(Balance {
    min_size: impl Into<Bound> => Some(min_size.into()),
    max_size: impl Into<Bound> => Some(max_size.into()),
    tolerance: f64 => Some(tolerance),
    max_radius: f64 => Some(max_radius),
    fixed_centres: bool => fixed_centres,
    optional_groups: bool => optional_groups,
    leave_out: bool => leave_out,
    max_moves: Moves => Some(max_moves),
    connected: bool => connected,
    textbook: bool => textbook,
});

setters!(LoadLimit {
    min: impl Into<Bound> => Some(min.into()),
    max: impl Into<Bound> => Some(max.into()),
    tolerance: f64 => Some(tolerance),
});

impl Balance {
    /// Adds a limit to [`loads`](field@Self::loads).
    #[must_use]
    pub fn load(mut self, limit: LoadLimit) -> Self {
        self.loads.push(limit);
        self
    }
}
