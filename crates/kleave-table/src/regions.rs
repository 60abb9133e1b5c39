//! The groups as a table of areas: one row each, with its figures and its outline.

use std::path::Path;

use kleave::Metric;
use kleave_geo::MultiPolygon;
use kleave_io::{Cell, Crs, Export, Format, Gis, Output, Staged, Table};
use kleave_report::{Cluster, NoRegions, Outcome, Summary};
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::features::Features;
use crate::grouping::Grouping;

/// The name of the layer.
const LAYER: &str = "regions";
const GEOJSON: Format = Format::Gis(Gis::GeoJson, None);

/// One area for each group.
pub struct Regions {
    summary: Summary,
    outlines: Vec<MultiPolygon>,
    crs: Option<Crs>,
    /// Whether a centre is a place among the outlines, and so has a field for each coordinate.
    is_on_map: bool,
}

impl From<NoRegions> for Error {
    fn from(why: NoRegions) -> Self {
        Self::Data(why.to_string())
    }
}

impl Regions {
    /// The parts of the map that a model gives its groups.
    pub fn of_model(outcome: &Outcome) -> Result<Self> {
        let summary = outcome.summary();
        let crs = (summary.metric == Metric::Geographic).then(Crs::wgs84);
        Ok(Self { summary, outlines: outcome.outlines()?, crs, is_on_map: true })
    }

    /// Their format in a file of this name, which is GeoJSON unless the name says otherwise.
    pub fn format(output: &Output) -> Format {
        match Format::of(Path::new(output.file())) {
            Some(format @ (Format::Gis(..) | Format::Parquet | Format::Csv | Format::Tsv)) => format,
            _ => GEOJSON,
        }
    }

    /// Refuses, before the fit, regions that could not be drawn or that this file could not hold.
    pub fn check(table: &Table, features: &Features, output: &Output) -> Result<()> {
        if table.areas().is_none() {
            NoRegions::check(features.columns.len())?;
        }
        check_output(system(table, features), output)
    }

    /// Their fields and outlines, for a file in this format.
    pub fn table(&self, format: Format) -> Result<Table> {
        // Only JSON has lists. No name is longer than the ten bytes that a Shapefile allows.
        let has_lists = format == GEOJSON;
        let axes: &[&str] = match self.summary.metric {
            _ if !self.is_on_map => &[],
            Metric::Geographic => &["center_lat", "center_lon"],
            _ => &["center_x", "center_y"],
        };
        let headers = ["cluster", "size", "weight"].into_iter().chain(has_lists.then_some("center"));
        let headers = headers.chain(["radius"]).chain(axes.iter().copied()).map(str::to_owned).collect();
        let rows = self.summary.groups.iter().map(|group| {
            let cluster = match &group.cluster {
                Cluster::Number(number) => Cell::Integer(*number as i64),
                Cluster::Name(name) => Cell::text(name),
            };
            let mut cells = vec![cluster, Cell::Integer(group.size as i64), Cell::Number(group.weight)];
            cells.extend(has_lists.then(|| Cell::Digits(format!("{:?}", group.center).into())));
            cells.push(Cell::Number(group.radius));
            cells.extend(group.center.iter().take(axes.len()).map(|&value| Cell::Number(value)));
            cells
        });
        let table = Table::from_rows(LAYER, headers, rows.collect())?;
        Ok(table.with_areas(self.outlines.clone(), self.crs.clone())?)
    }

    /// A GeoJSON feature collection.
    pub fn to_geojson(&self) -> Result<String> {
        let mut bytes = Vec::new();
        let written = self.table(GEOJSON)?.write(Export::default(), GEOJSON, &mut bytes);
        written.map_err(|cause| Error::Data(cause.to_string()))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Writes them whole or not at all, in the format of the path's extension.
    pub fn save(&self, path: &Path) -> Result<()> {
        let output = Output::check(path)?;
        check_output(self.crs.clone(), &output)?;
        let format = Self::format(&output);
        Ok(Staged::commit_all(output.stage_table(&self.table(format)?, Export::default(), format)?.0)?)
    }
}

fn check_output(crs: Option<Crs>, output: &Output) -> Result<()> {
    let sample = Table::from_rows(output.file(), vec!["cluster".into()], vec![vec![Cell::Integer(1)]])?;
    Ok(output.check_table(&sample.with_areas(vec![MultiPolygon::empty()], crs)?, Regions::format(output))?)
}

fn system(table: &Table, features: &Features) -> Option<Crs> {
    match table.crs() {
        crs if table.areas().is_some() => crs.cloned(),
        Some(crs) if features.is_on_own_map(table) => Some(crs.clone()),
        _ => features.angles.map(|_| Crs::wgs84()),
    }
}

impl Grouping {
    /// For each group the union of its rows' areas, or else the part of the map that the model gives it.
    pub fn regions(&self, outcome: &Outcome) -> Result<Regions> {
        let (features, crs) = (&self.features, system(&self.table, &self.features));
        let Some((areas, surface)) = features.areas(&self.table) else {
            return Ok(Regions { crs, ..Regions::of_model(outcome)? });
        };
        let mut members = vec![Vec::new(); self.model().k()];
        for (area, &label) in areas.into_iter().zip(self.labels()) {
            members.get_mut(label as usize).into_iter().for_each(|members| members.push(area));
        }
        let outlines =
            members.into_par_iter().map(|members| kleave_geo::dissolve(members, surface)).collect();
        let is_on_map = features.is_position && features.columns.len() == 2;
        Ok(Regions { summary: outcome.summary(), outlines, crs, is_on_map })
    }
}
