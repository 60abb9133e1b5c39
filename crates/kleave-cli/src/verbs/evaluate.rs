//! `kleave evaluate`

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint;
use kleave_table::{Problem, Request, evaluate_with_model, load_model};

use crate::fit::Fitting;
use crate::flags::existing::Existing;
use crate::flags::limits::Limits;
use crate::flags::ties::Ties;

const EXAMPLES: &str = "\
Examples:
  kleave evaluate accounts.csv --labels rep --even revenue=5% --report today.html
  kleave evaluate edited.xlsx --labels cluster --model plan.json
  kleave evaluate accounts.csv --labels rep --groups reps.csv --fixed --max-radius 500 --json
  kleave evaluate accounts.csv --labels rep --details -o 'by-rep/{cluster}.xlsx'

The exit status is 3 if a group breaks a rule.";

/// Score groups that exist already, and list the rules that they break
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
#[command(mut_args(|arg| if ["tries", "seed", "max_iter", "label_column"].contains(&arg.get_id().as_str()) { arg.hide(true) } else { arg }))]
#[command(mut_arg("output", |arg| arg.help("Write the rows here, as they are but for --details")))]
#[command(mut_arg("previous", |arg| arg.help("Count the rows that have left the groups in this column")))]
#[command(mut_arg("max_moves", |arg| arg.help("The most rows that may have done so, or their share, or that of a column")))]
pub struct Args {
    /// The column that names each row's group
    #[arg(long, value_name = "COLUMN")]
    labels: String,
    /// Take the columns, centres and rules of this model [default: the best centres for the groups]
    #[arg(long, value_name = "MODEL.json", value_hint = ValueHint::FilePath)]
    #[arg(conflicts_with_all = ["groups", "scale", "metric", "objective", "centers", "categories", "save"])]
    model: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    ties: Ties,
    #[command(flatten)]
    existing: Existing,
    #[command(flatten)]
    fitting: Fitting,
}

impl Args {
    pub fn request(&self) -> Request {
        let request = self.fitting.request(self.limits.balance(), None);
        self.existing.add_to(Request {
            labels: Some(self.labels.clone()),
            ties: self.ties.columns(),
            ..request
        })
    }

    pub fn run(&self) -> Result<()> {
        let request = self.request();
        let outputs = self.fitting.outputs(&request, self.model.as_deref())?.without_default_rows();
        self.fitting.with_table(|table| {
            let grouping = match &self.model {
                Some(path) => evaluate_with_model(table, request, load_model(path)?)?,
                None => Problem::new(table, request)?.evaluate()?,
            };
            outputs.check_table(grouping.table(), grouping.features())?;
            outputs.write(&grouping)
        })
    }
}
