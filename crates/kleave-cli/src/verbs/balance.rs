//! `kleave balance`

use kleave::{Balance, Bound};
use kleave_table::Request;

use crate::fit::Fitting;
use crate::flags::existing::Existing;
use crate::flags::values::{Count, RuleSet, share};

const EXAMPLES: &str = "\
Examples:
  kleave balance stores.csv -k 12 -o territories.csv --save plan.json
  kleave balance stores.csv -k 12 --weight revenue --tolerance 5% -o territories.xlsx
  kleave balance customers.csv --groups depots.csv --fixed -o served.csv
  kleave balance stores.csv --previous territory --max-moves 10% -o next-year.csv
  kleave balance deliveries.csv --max-size 40 -o routes.csv
  kleave balance routers.csv --links links.csv --id name -k 8 --connected
  kleave balance customers.csv -k 5 --columns income,spend --scale log --json";

/// Make compact groups of equal size, or within size limits
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// The number of groups, or a range such as 2..20 to compare [default: those of --groups or
    /// --previous, or the fewest that --max-size allows]
    #[arg(short, value_name = "N")]
    k: Option<Count>,
    /// The least rows, or weight, in a group
    #[arg(long, value_name = "SIZE")]
    min_size: Option<f64>,
    /// The most rows, or weight, in a group
    #[arg(long, value_name = "SIZE")]
    max_size: Option<f64>,
    /// How far a group's size may stray from the mean, such as 5%
    #[arg(long, value_name = "SHARE", value_parser = share)]
    tolerance: Option<f64>,
    /// Keep every group in one piece along the links of a GraphML file or of --links
    #[arg(long)]
    connected: bool,
    /// textbook follows the rules of `kleave judge balance`, on flat, unscaled whole numbers
    #[arg(long, default_value = "auto")]
    method: RuleSet,
    #[command(flatten)]
    existing: Existing,
    #[command(flatten)]
    pub fitting: Fitting,
}

impl Args {
    pub fn request(&self) -> Request {
        let balance = Balance {
            min_size: self.min_size.map(Bound::All),
            max_size: self.max_size.map(Bound::All),
            tolerance: self.tolerance,
            max_moves: self.existing.max_moves.clone(),
            connected: self.connected,
            textbook: self.method == RuleSet::Textbook,
            ..Balance::default()
        };
        self.existing.add_to(self.fitting.request(balance, self.k.as_ref()))
    }
}
