//! Rows that are points or areas: finding their geometry, and linking areas to their neighbours.

use kleave::{Bisect, Data, Method, Metric};
use kleave_geo::{MultiPolygon, Surface};
use kleave_io::Table;

use crate::columns::coordinates;
use crate::error::{Result, bail, bail_usage};
use crate::features::Features;
use crate::request::{Request, Selection, columns_of};

/// Takes a column of well-known text as the table's geometry. With `is_geographic`, geometry that has
/// no stated system is longitude and latitude.
pub fn locate(mut table: Table, selection: &Selection, is_geographic: bool) -> Result<Table> {
    let (asked, excluded) =
        (columns_of(&table, &selection.columns)?, columns_of(&table, &selection.exclude)?);
    let open: Vec<usize> = (0..table.width()).filter(|column| !excluded.contains(column)).collect();
    // Portals export a point beside its own latitude and longitude, which say more as they name a system.
    let is_placed_otherwise = || {
        !asked.is_empty()
            || selection.position.is_some()
            || !matches!(coordinates::named(&table, &open), Ok(None))
    };
    if let Some(found) = table.wkt_column(&open).filter(|found| found.has_areas || !is_placed_otherwise()) {
        table = table.with_wkt(found.column)?;
    }
    Ok(if is_geographic { table.assume_geographic()? } else { table })
}

/// Links areas to their neighbours and asks for connected groups of them, links places that must be
/// connected to their natural neighbours, and joins separate pieces.
pub fn link(table: &Table, request: &mut Request, features: &mut Features) -> Result<()> {
    let (method, has_areas) = (&mut request.options.method, table.areas().is_some());
    if request.no_connected && method.is_connected() {
        bail_usage!("--connected and --no-connected cannot both be given");
    }
    // Of groups that exist already, only stated rules are asked.
    let is_default = !request.no_connected && request.labels.is_none();
    if has_areas && is_default && !method.is_connected() && !method.is_textbook() {
        features.advice = Some("groups of areas are connected, unless --no-connected is given".into());
        match method {
            Method::Balance(balance) => balance.connected = true,
            Method::Bisect(bisect) => bisect.connected = true,
            _ => {
                *method = Bisect { refine: true, connected: true, ..Bisect::default() }.into();
                let note = "to keep each group in one piece, k-means of areas runs as bisect --refine";
                features.preparation.notes.push(note.into());
            }
        }
    }
    features.note_system(table);
    features.link_areas(table, method.is_connected())?;
    if method.is_connected() && features.links.is_none() {
        if !features.is_position || features.columns.len() > 2 {
            bail_usage!(
                "--connected needs a position, areas or links: give --links FILE --id COLUMN, or a GraphML file"
            );
        }
        features.links = Some(kleave::natural_links(&features.places()?, features.metric)?);
        features.preparation.has_natural_links = true;
    }
    if request.join_pieces && features.links.is_none() {
        bail_usage!("--join-pieces needs links: give --links FILE --id COLUMN, or a GraphML file");
    }
    if request.join_pieces || has_areas && method.is_connected() {
        features.join_pieces(table, &request.selection)?;
    } else if method.is_connected() {
        features.point_out_pieces()?;
    }
    Ok(())
}

impl Features {
    /// The areas of the placed rows, if the rows are areas.
    pub(crate) fn areas<'a>(&self, table: &'a Table) -> Option<(Vec<&'a MultiPolygon>, Surface)> {
        let (areas, surface) = table.areas()?;
        Some((self.placed.table_rows().map(|row| areas[row]).collect(), surface))
    }

    /// Whether the features are in the coordinates of the table's own geometry.
    pub(crate) fn is_on_own_map(&self, table: &Table) -> bool {
        table.position().is_some() && self.metric == Metric::Geographic
            || table.plane_position().is_some_and(|position| self.sources == position)
    }

    /// Says what the coordinates of points or areas are taken for, where their file does not.
    fn note_system(&mut self, table: &Table) {
        if table.has_geometry() && table.crs().is_none() && self.is_on_own_map(table) {
            let note = "no coordinate system is stated, so the rows are on a plane; \
                        for longitude and latitude, add --metric geographic";
            self.preparation.notes.push(note.into());
        }
    }

    /// Links the areas that share a border. Those links only describe groups that need not be connected.
    fn link_areas(&mut self, table: &Table, is_connected: bool) -> Result<()> {
        let Some((areas, surface)) = self.areas(table) else { return Ok(()) };
        match kleave_geo::neighbours(&areas, surface) {
            Ok(links) => self.links.get_or_insert_default().extend(links),
            Err(cause) if is_connected => {
                bail!("{}: {cause}; --no-connected groups them by position alone", table.file())
            }
            Err(_) => {}
        }
        Ok(())
    }

    /// The links that join separate pieces of land by their nearest centroids, whatever the features are.
    pub(crate) fn links_over_water(&self, table: &Table) -> Result<Vec<[u32; 2]>> {
        let (metric, columns) = match (table.areas(), table.position(), table.plane_position()) {
            (Some(_), Some(columns), _) => (Metric::Geographic, columns),
            (Some(_), _, Some(columns)) => (Metric::Euclidean, columns),
            _ => return Ok(Vec::new()),
        };
        let axes =
            table.numbers(&columns).into_iter().map(|numbers| Ok(self.placed.keep(numbers.into_values()?)));
        let axes = axes.collect::<Result<Vec<_>>>()?;
        let rows: Vec<u32> =
            (0..self.placed.len() as u32).filter(|&row| !axes[0][row as usize].is_nan()).collect();
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let centroids: Vec<f64> =
            rows.iter().flat_map(|&row| axes.iter().map(move |axis| axis[row as usize])).collect();
        let among = |link: &[u32; 2]| {
            Some([rows.binary_search(&link[0]).ok()? as u32, rows.binary_search(&link[1]).ok()? as u32])
        };
        let links: Vec<_> = self.links.iter().flatten().filter_map(among).collect();
        let added = kleave::joining_links(&Data::new(&centroids, 2)?.with_links(&links)?, metric)?;
        Ok(added.into_iter().map(|link| link.map(|at| rows[at as usize])).collect())
    }
}
