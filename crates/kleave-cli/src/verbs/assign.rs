//! `kleave assign`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueHint;
use kleave::{Model, Rule};
use kleave_io::{Input, limits};
use kleave_report::Outcome;

use crate::args::{Reading, Selection, Threads, Writing};
use crate::failure::Usage;
use crate::features::Features;
use crate::outputs::{Grouped, Outputs};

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
    rule: Placement,
    /// Cut the tree of a bisect model at this many groups
    #[arg(short, value_name = "N")]
    k: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    writing: Writing,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Placement {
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
        let outputs = Outputs::check(&self.writing, &self.file, &[("the model", Some(&self.model))])?;
        let mut model = load(&self.model)?;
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
        self.threads.install(|| {
            let table = self.reading.table(&self.file)?;
            let mut selection = self.selection.clone();
            if self.rule == Placement::Room && model.is_weighted() && selection.weight.is_none() {
                let saved = model.weight_column().filter(|name| table.named(name).is_some());
                let Some(name) = saved else {
                    let hint = model.weight_column().map(|name| format!(", as {name} did")).unwrap_or_default();
                    bail!("{}: the plan's limits are on weight, so --weight must name a column that gives it{hint}", table.file());
                };
                selection.weight = Some(name.to_owned());
            }
            let mut features = Features::for_model(&table, &selection, &model)?;
            outputs.check_table(&table, &features)?;
            let data = features.data()?;
            let labels = match self.rule {
                Placement::Boundary => model.predict(&data, Rule::Boundary),
                Placement::Nearest => model.predict(&data, Rule::Nearest),
                Placement::Room => model.place(&data),
            };
            let labels = labels.map_err(|error| features.explain(&table, error))?;
            if self.rule == Placement::Room {
                features.preparation.notes.push(growth(&model, self.writing.save.is_some()));
            }
            let data = features.data()?;
            let outcome = Outcome::of_assignment(&model, data, &labels, features.preparation.clone())?;
            outputs.write(&Grouped {
                table: &table,
                features: &features,
                model: &model,
                labels: &labels,
                outcome,
            })
        })
    }
}

/// The summary describes the newcomers alone, so this tells what the whole plan has come to.
fn growth(model: &Model, is_saved: bool) -> String {
    let sizes = || model.groups().iter().map(|group| group.size);
    let (smallest, largest) = (sizes().min().unwrap_or(0), sizes().max().unwrap_or(0));
    let span = if smallest == largest { smallest.to_string() } else { format!("{smallest} to {largest}") };
    let advice = if is_saved { "" } else { "; --save keeps these counts for the next newcomers" };
    format!("with the rows placed before, each group now holds {span}{advice}")
}

fn load(path: &Path) -> Result<Model> {
    let input = Input::open(path)?;
    let text = input.text();
    limits::check_nesting(&input.file, text.as_bytes())?;
    Model::from_json(text.as_bytes()).with_context(|| input.file.clone())
}
