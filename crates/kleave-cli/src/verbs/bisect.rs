//! `kleave bisect`

use kleave::{Bisect, SplitBy};
use kleave_table::Request;

use crate::fit::Fitting;
use crate::flags::values::{Count, RuleSet};

const EXAMPLES: &str = "\
Examples:
  kleave bisect routers.csv -k 8 -o domains.csv
  kleave bisect airports.dat --lat 7 --lon 8 --max-size 500 -o groups.csv
  kleave bisect stores.csv --max-radius 250 --refine -o areas.csv
  kleave bisect backbone.graphml -k 8 --connected -o domains.graphml
  kleave bisect customers.csv -k 20 --save tree.json   # then: kleave assign tree.json FILE -k 5";

/// Grow a tree of groups, each time splitting the one whose split helps most
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// The number of groups, or a range such as 2..20 to compare [default: as many as the limits need]
    #[arg(short, value_name = "N")]
    k: Option<Count>,
    /// Split every group with more rows, or weight, than this
    #[arg(long, value_name = "SIZE")]
    max_size: Option<f64>,
    /// Split every group with a row farther than this from its centre (km for coordinates,
    /// otherwise scaled units)
    #[arg(long, value_name = "RADIUS")]
    max_radius: Option<f64>,
    /// Split next the group whose split lowers squared error most, that has most of it, or that is largest
    #[arg(long, value_name = "RULE", default_value = "gain")]
    split_by: Order,
    /// Search on from the leaves for more compact groups, within the limits; the result has no tree
    #[arg(long)]
    refine: bool,
    /// Keep every group in one piece along the links of a GraphML file or of --links
    #[arg(long)]
    connected: bool,
    /// textbook follows the rules of `kleave judge bisect`, on flat, unscaled columns
    #[arg(long, default_value = "auto")]
    method: RuleSet,
    #[command(flatten)]
    pub fitting: Fitting,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    Gain,
    Sse,
    Size,
}

impl Args {
    pub fn request(&self) -> Request {
        let bisect = Bisect {
            split_by: match self.split_by {
                Order::Gain => SplitBy::Gain,
                Order::Sse => SplitBy::Sse,
                Order::Size => SplitBy::Size,
            },
            max_size: self.max_size,
            max_radius: self.max_radius,
            refine: self.refine,
            connected: self.connected,
            textbook: self.method == RuleSet::Textbook,
        };
        self.fitting.request(bisect, self.k.as_ref())
    }
}
