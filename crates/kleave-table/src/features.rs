//! From a table to the numbers that the engine sees: chosen, completed and scaled.

use std::path::Path;

use kleave::{Column, Data, Metric, Model, Route};
use kleave_io::{Floats, Table, listed};
use kleave_report::{Filled, Preparation, Skipped};
use rayon::prelude::*;

use crate::columns::choice::{Choice, Reason, Space, Used};
use crate::columns::measures::looks_like_codes;
use crate::columns::{categories, choose, coordinates, recall};
use crate::error::{Result, bail};
use crate::placed::{Placed, amounts, gaps};
use crate::request::{Missing, Request, Scale, Selection, column_of, columns_of};
use crate::routes::Routes;
use crate::rules::{RuleSources, Rules, load_gaps, total};
use crate::{links, outliers};

/// The rows that can be placed, as a matrix, and an account of how it was made.
pub struct Features {
    /// The columns' names and scalings.
    pub(crate) columns: Vec<Column>,
    /// Where each of them is in the table.
    pub(crate) sources: Vec<usize>,
    pub(crate) metric: Metric,
    /// Whether the columns say where a row is.
    pub(crate) is_position: bool,
    /// Whether they are coordinates by name or by the file's own word, and not just x and y.
    pub(crate) is_coordinates: bool,
    /// The table's latitude and longitude columns, if they are what is used.
    pub(crate) angles: Option<[usize; 2]>,
    /// Scaled values, row after row.
    pub(crate) values: Floats,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) rules: Rules,
    pub(crate) routes: Routes,
    /// Each row's earlier group.
    pub(crate) previous: Option<Vec<Option<u32>>>,
    /// Pairs of rows of `values`.
    pub(crate) links: Option<Vec<[u32; 2]>>,
    /// What to add to a failure, if the links may be its cause.
    pub(crate) advice: Option<String>,
    pub(crate) placed: Placed,
    /// What was skipped, filled and scaled, for the summary.
    pub(crate) preparation: Preparation,
}

impl Features {
    /// Chooses and scales the columns for a fit.
    pub(crate) fn choose(table: &Table, request: &Request, rules: &RuleSources) -> Result<Self> {
        let (selection, textbook) = (&request.selection, request.options.method.is_textbook());
        let mut choice = choose::choose(table, request, &roles(table, request, rules)?)?;
        outliers::drop_failed_geocodes(table, &mut choice, selection.missing, |lats, lons| {
            outliers::origin_is_apart(lats.iter().zip(lons).map(|(&lat, &lon)| [lat, lon]))
        })?;
        let positioned = match table.links().filter(|_| selection.missing == Missing::Fill) {
            Some(links) if choice.block.is_none() && choice.shares_a_unit(table) => {
                links::position(&mut choice, links)?
            }
            _ => 0,
        };
        // Where costs or stated lengths decide, a position only draws the map, and a row can do without one.
        let is_drawn_only = request.options.route == Route::Costs || request.link_length.is_some();
        let fills = selection.missing == Missing::Fill
            && (choice.space == Space::Attributes || is_drawn_only)
            && choice.block.is_none();
        let mut features = Self::complete(table, &mut choice, selection, rules, |_| fills)?;
        if features.placed.len() == 0 {
            let needed = choice.sources().into_iter().map(|column| &table.names()[column]);
            bail!(
                "{}: no row has a value in each of {}",
                table.file(),
                listed(needed.chain(&features.preparation.weight))
            );
        }
        features.preparation.positioned = positioned;
        features.links = table.links().map(|links| links::among(links, &features.placed));
        if textbook && choice.space == Space::Sphere {
            choice.used.reverse();
            features.metric = Metric::Euclidean;
        } else if request.metric == Some(Metric::Cosine) {
            features.metric = Metric::Cosine;
        }

        features.point_out_distances(&choice);

        let scale = match request.scale {
            _ if choice.is_nowhere() => Scale::None,
            Scale::Auto if textbook || features.metric == Metric::Cosine || choice.shares_a_unit(table) => {
                Scale::None
            }
            Scale::Auto => Scale::Standard,
            scale => scale,
        };
        features.learn_scaling(&mut choice, &columns_of(table, &request.categories)?, scale, fills);
        features.fill(choice);
        features.point_out_far_rows(table);
        Ok(features)
    }

    /// Finds a model's columns and treats them as its fit did.
    pub(crate) fn for_model(
        table: &Table,
        request: &Request,
        rules: &RuleSources,
        model: &Model,
    ) -> Result<Self> {
        let selection = &request.selection;
        let mut choice = recall::choice(table, selection, model, &roles(table, request, rules)?)?;
        outliers::drop_failed_geocodes(table, &mut choice, selection.missing, |_, _| {
            outliers::origin_is_outside(model)
        })?;
        for (used, saved) in choice.used.iter_mut().zip(model.columns().unwrap_or_default()) {
            used.column = saved.clone();
        }
        let fills = |used: &Used| selection.missing == Missing::Fill && used.column.fill.is_some();
        let mut features =
            Self { metric: model.metric(), ..Self::complete(table, &mut choice, selection, rules, fills)? };
        features.fill(choice);
        Ok(features)
    }

    /// Reads the weights, and removes from `choice` the rows with an empty cell that is not to be filled.
    fn complete(
        table: &Table,
        choice: &mut Choice,
        selection: &Selection,
        rules: &RuleSources,
        fills: impl Fn(&Used) -> bool,
    ) -> Result<Self> {
        let weight = column_of(table, &selection.weight)?;
        let (weights, filled) =
            weight.map(|column| amounts(table, column, "weight", selection.missing)).transpose()?.unzip();
        let required = choice.used.iter().filter(|used| !fills(used)).map(|used| (used.source, &used.values));
        let in_columns =
            required.chain(weight.zip(weights.as_ref())).flat_map(|(column, values)| gaps(column, values));
        let in_block =
            choice.block.iter().flat_map(|block| &block.incomplete).map(|&row| (row, choice.used[0].source));
        let (loads, mut blanks) = rules.read_loads(table, selection.missing)?;
        blanks.retain(|blank| Some(blank) != filled.as_ref().and_then(Option::as_ref));
        let placed =
            Placed::without(table, in_columns.chain(in_block).chain(load_gaps(&loads)), selection.missing)?;
        if choice.block.is_none() {
            choice
                .used
                .iter_mut()
                .for_each(|used| used.values = placed.keep(std::mem::take(&mut used.values)));
        }

        let name = |column: usize| table.names()[column].clone();
        let skipped = |&(column, reason): &(usize, Reason)| Skipped {
            column: name(column),
            reason: reason.words().into(),
        };
        let preparation = Preparation {
            source: Path::new(table.file()).file_name().map(|name| name.to_string_lossy().into_owned()),
            unplaced: placed.others() as u64,
            skipped: choice.skipped.iter().map(skipped).collect(),
            weight: weight.map(name),
            filled: filled.flatten().into_iter().chain(blanks).collect(),
            notes: [table.notes(), &choice.notes].concat(),
            ..Preparation::default()
        };
        let on_sphere = choice.space == Space::Sphere;
        Ok(Self {
            columns: Vec::new(),
            sources: Vec::new(),
            metric: if on_sphere { Metric::Geographic } else { Metric::Euclidean },
            is_position: choice.is_position(table),
            is_coordinates: choice.space != Space::Attributes,
            angles: on_sphere.then(|| [choice.used[0].source, choice.used[1].source]),
            values: Floats::Double(Vec::new().into()),
            weights: weights.map(|weights| placed.keep(weights)),
            rules: Rules::read(table, rules, loads, &placed)?,
            routes: Routes::default(),
            previous: None,
            links: None,
            advice: None,
            placed,
            preparation,
        })
    }

    /// Gives each column its scaling and what fills its empty cells. `kinds` are the columns of categories.
    fn learn_scaling(&mut self, choice: &mut Choice, kinds: &[usize], scale: Scale, fills: bool) {
        choice.used.par_chunk_by_mut(|a, b| a.source == b.source).for_each(|features| {
            if kinds.contains(&features[0].source) {
                return categories::scale(features, fills);
            }
            for Used { column, values, .. } in features {
                column.log = scale == Scale::Log;
                if fills {
                    column.fill_with_median(values);
                }
                if scale != Scale::None {
                    column.standardise(values);
                }
            }
        });
        let amounts = choice
            .used
            .iter()
            .filter(|used| scale != Scale::None && used.column.named && !kinds.contains(&used.source));
        let coded = listed(
            amounts
                .filter(|used| looks_like_codes(&used.column.name, &used.values))
                .map(|used| &used.column.name),
        );
        if !coded.is_empty() {
            self.preparation.notes.push(format!(
                "these look like category codes but count as amounts: {coded}; name them in --categories or --exclude"
            ));
        }
    }

    /// Makes the matrix, and records what was done to its columns.
    fn fill(&mut self, choice: Choice) {
        let Choice { used, block, .. } = choice;
        let width = used.len();
        self.values = match block {
            Some(block) => self.placed.keep_block(block.values, width),
            None => {
                let mut values = vec![0.0; self.placed.len() * width];
                values.par_chunks_mut(width).enumerate().with_min_len(4096).for_each(|(row, slots)| {
                    slots
                        .iter_mut()
                        .zip(&used)
                        .for_each(|(slot, used)| *slot = used.column.apply(used.values[row]));
                });
                Floats::Double(values.into())
            }
        };
        for Used { column, values, .. } in &used {
            let cells = values.iter().filter(|value| value.is_nan()).count() as u64;
            let filled = column.fill.filter(|_| cells > 0).map(|value| Filled {
                column: column.name.clone(),
                cells,
                value,
            });
            self.preparation.filled.extend(filled);
        }
        (self.sources, self.columns) = used.into_iter().map(|used| (used.source, used.column)).unzip();
        self.preparation.scaling = if self.columns.iter().any(|column| column.log) {
            Some("logarithms, then standard scores".into())
        } else {
            let is_scaled = self.columns.iter().any(|column| (column.shift, column.scale) != (0.0, 1.0));
            is_scaled.then(|| "standard scores".into())
        };
    }

    fn point_out_distances(&mut self, choice: &Choice) {
        let is_own = |(row, used): (usize, &Used)| {
            used.values.get(row) == Some(&0.0) && used.values.iter().all(|&value| value >= 0.0)
        };
        if choice.used.len() == self.placed.len()
            && self.placed.len() > 3
            && choice.used.iter().enumerate().all(is_own)
        {
            let note = "the table looks like distances between its rows, but they count as features; --costs takes them as distances";
            self.preparation.notes.push(note.into());
        }
    }

    /// Gives lines and no names, since notes go on the page.
    fn point_out_far_rows(&mut self, table: &Table) {
        let (true, Floats::Double(values)) = (self.is_position, &self.values) else { return };
        let far = outliers::far_rows(values, self.columns.len(), self.metric);
        if !far.is_empty() {
            let places = listed(far.into_iter().map(|row| table.place(self.table_row(row)).to_string()));
            self.preparation.notes.push(format!("far from all other rows, so check the position: {places}"));
        }
    }

    /// The table's latitude and longitude columns, whether or not they are used.
    pub fn position(&self, table: &Table) -> Option<[usize; 2]> {
        let angles =
            self.angles.or_else(|| coordinates::named(table, &Vec::from_iter(0..table.width())).ok()?);
        angles.filter(|[lat, lon]| lat != lon)
    }

    /// The columns' names and scalings.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The table's row for a row of the matrix.
    pub fn table_row(&self, row: usize) -> usize {
        self.placed.table_row(row)
    }

    /// The placed rows' total of a load, or else how many they are.
    pub(crate) fn total(&self, load: &str) -> f64 {
        total(self.rules.load(load), self.placed.len())
    }

    /// The sum of the sizes of all groups.
    pub(crate) fn total_size(&self) -> f64 {
        total(self.weights.as_deref(), self.placed.len())
    }

    /// The matrix, with all that is known of its rows.
    pub fn data(&self) -> Result<Data<'_>, kleave::Error> {
        self.data_with(&self.values)
    }

    /// The rows and the ways between them, with no rule.
    pub(crate) fn places(&self) -> Result<Data<'_>, kleave::Error> {
        let data = bare(&self.values, self.columns.len())?;
        self.routes.attach(self.links.as_ref().map_or(Ok(data), |links| data.with_links(links))?)
    }

    /// The same rows, with other `values`.
    pub(crate) fn data_with<'a>(&'a self, values: &'a Floats) -> Result<Data<'a>, kleave::Error> {
        let data = bare(values, self.columns.len())?;
        let data = self.rules.attach(data)?;
        let data = self.links.as_ref().map_or(Ok(data), |links| data.with_links(links))?;
        let data = self.routes.attach(data)?;
        let data = self.previous.as_ref().map_or(Ok(data), |previous| data.with_previous(previous))?;
        self.weights.as_ref().map_or(Ok(data), |weights| data.with_weights(weights))
    }
}

fn bare(values: &Floats, width: usize) -> Result<Data<'_>, kleave::Error> {
    match values {
        Floats::Single(values) => Data::new(values, width),
        Floats::Double(values) => Data::new(values, width),
    }
}

/// The columns that other options name, which are no features.
fn roles(table: &Table, request: &Request, rules: &RuleSources) -> Result<Vec<usize>> {
    let named = [&request.selection.weight, &request.selection.id, &request.previous, &request.labels];
    let named = named.into_iter().map(|name| column_of(table, name)).collect::<Result<Vec<_>>>()?;
    Ok(named.into_iter().flatten().chain(table.id_column()).chain(rules.all()).collect())
}
