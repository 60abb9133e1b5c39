//! `kleave assign`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::ValueHint;
use kleave_table::{Newcomers, Placement, Request, load_model};

use crate::failure::Usage;
use crate::flags::distance::Ways;
use crate::flags::reading::Reading;
use crate::flags::search::Threads;
use crate::flags::selection::Selection;
use crate::flags::writing::Writing;
use crate::outputs::Outputs;

const EXAMPLES: &str = "\
Examples:
  kleave assign plan.json new-stores.csv -o placed.csv
  kleave assign plan.json new-stores.csv --rule nearest --lat y --lon x
  kleave assign plan.json new-stores.csv --rule room --save plan.json
  kleave assign tree.json customers.csv -k 5 -o coarse.csv";

/// Place rows in the groups of a saved model, with its own columns and scaling
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("columns", |arg| arg.help("The columns that stand for the model's, in its order [default: those of the same names]")))]
pub struct Args {
    /// A model written by --save
    #[arg(value_hint = ValueHint::FilePath)]
    model: PathBuf,
    /// The table, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// How a row finds its group
    #[arg(long, default_value = "boundary")]
    rule: Rule,
    /// Cut the tree of a bisect model at this many groups
    #[arg(short, value_name = "N")]
    k: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    ways: Ways,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    writing: Writing,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Rule {
    /// By the boundaries of the fit, so that its own rows get their groups back
    Boundary,
    /// By the nearest centre
    Nearest,
    /// Together, in the room that the limits leave; --save keeps the new counts
    Room,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        if self.model == Path::new("-") && self.file == self.model {
            bail!(Usage("the model and the table cannot both come from standard input".into()));
        }
        let [links, costs] = self.ways.inputs();
        let outputs =
            Outputs::check(&self.writing, &self.file, &[links, costs, ("the model", Some(&self.model))])?;
        let mut model = load_model(&self.model)?;
        if let Some(k) = self.k {
            if outputs.saves_over(&self.model) {
                bail!(Usage(
                    "saving a cut over its own model would lose the finer groups; give --save another name"
                        .into()
                ));
            }
            model = model.cut(k.get())?.0;
        }
        model.set_threads(self.threads.count());
        let placement = match self.rule {
            Rule::Boundary => Placement::Boundary,
            Rule::Nearest => Placement::Nearest,
            Rule::Room => Placement::Room { is_saved: self.writing.save.is_some() },
        };
        let selection = self.selection.with_label(self.writing.label_column.clone());
        let mut request =
            Request { selection, reading: self.reading.options(), ..Request::new(model.options().clone()) };
        self.ways.add_to(&mut request);
        self.threads.install(|| {
            let newcomers = Newcomers::new(self.reading.table(&self.file)?, request, model, placement)?;
            outputs.check_table(newcomers.table(), newcomers.features())?;
            outputs.write(&newcomers.assign(&())?)
        })
    }
}
