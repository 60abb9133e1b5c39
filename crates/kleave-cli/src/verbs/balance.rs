//! `kleave balance`

use kleave::Balance;
use kleave_table::Request;

use crate::fit::Fitting;
use crate::flags::existing::Existing;
use crate::flags::limits::Limits;
use crate::flags::ties::Ties;
use crate::flags::values::{Count, RuleSet};

const EXAMPLES: &str = "\
Examples:
  kleave balance stores.csv -k 12 -o territories.csv --save plan.json
  kleave balance stores.csv -k 12 --weight revenue --tolerance 5% -o territories.xlsx
  kleave balance customers.csv --groups depots.csv --fixed -o served.csv
  kleave balance stores.csv --previous territory --max-moves 10% -o next-year.csv
  kleave balance accounts.csv -k 25 --even revenue=5% --even rows=10% --together parent
  kleave balance deliveries.csv --max kg=1200 --max m3=14 --within day -o rounds.csv
  kleave balance routers.csv --links links.csv --id name -k 8 --connected
  kleave balance customers.csv -k 5 --columns income,spend --scale log --json";

/// Make compact groups of equal size, or within limits on sizes, loads and distance
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// The number of groups, fewest, or a range such as 2..20 to compare. With --groups, it chooses among
    /// them [default: those of --groups or --previous, or as the limits decide]
    #[arg(short, value_name = "N")]
    k: Option<Count>,
    /// Where not all rows fit, serve as many, or as much --weight, as can be, and give the rest no group
    #[arg(long)]
    leave_out: bool,
    /// textbook follows the rules of `kleave judge balance`, on flat, unscaled whole numbers
    #[arg(long, default_value = "auto")]
    method: RuleSet,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    ties: Ties,
    #[command(flatten)]
    existing: Existing,
    #[command(flatten)]
    pub fitting: Fitting,
}

impl Args {
    pub fn request(&self) -> Request {
        let textbook = self.method == RuleSet::Textbook;
        let balance = Balance { leave_out: self.leave_out, textbook, ..self.limits.balance() };
        self.existing
            .add_to(Request { ties: self.ties.columns(), ..self.fitting.request(balance, self.k.as_ref()) })
    }
}
