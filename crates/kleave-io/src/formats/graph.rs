//! What the graph formats share: nodes and links with attributes, and the tables that they become.

use indexmap::IndexSet;

use crate::cell::{Grid, Sparse};
use crate::layout::Layout;
use crate::table::{Body, Network, Position};
use crate::{Cell, Error, Place, Result, Table, limits, quoted};

/// Rows of named values, in which a column appears when it is first used.
#[derive(Default)]
pub(super) struct Attributes {
    names: IndexSet<String>,
    rows: Vec<Sparse>,
    /// The line of each row, where the reader counts them.
    pub lines: Vec<usize>,
}

impl Attributes {
    /// Starts with these columns, so that they come first.
    pub fn with_columns(names: &[&str]) -> Self {
        Self { names: names.iter().map(|&name| name.to_owned()).collect(), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn add_row(&mut self) -> usize {
        self.rows.push(Sparse::new());
        self.rows.len() - 1
    }

    pub fn column(&mut self, name: &str) -> usize {
        self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.to_owned()).0)
    }

    pub fn set(&mut self, row: usize, name: &str, cell: Cell<'static>) {
        let column = self.column(name);
        crate::cell::put(&mut self.rows[row], column, cell);
    }

    pub fn get(&self, row: usize, name: &str) -> Option<&Cell<'static>> {
        let column = self.names.get_index_of(name)?;
        let at = self.rows[row].binary_search_by_key(&column, |(column, _)| *column).ok()?;
        Some(&self.rows[row][at].1)
    }

    pub fn check_shape(&self, file: &str, bytes: usize) -> Result<()> {
        limits::check_shape(file, bytes, self.rows.len(), self.names.len())
    }

    pub fn into_table(self, file: &str, place: fn(usize) -> Place) -> Result<Table> {
        let layout = Layout::plain(self.rows.len(), self.names.len());
        Table::new(
            file,
            Body::Cells(Grid { rows: self.rows, place }),
            layout,
            Some(Vec::from_iter(self.names)),
        )
    }
}

/// The columns that every table of links starts with.
pub(super) const ENDS: [&str; 2] = ["source", "target"];

/// Gives a table of nodes, whose first column is their ids, its links. `crs` is the coordinate
/// system that the graph states for `x` and `y`.
pub(super) fn link(mut nodes: Table, edges: Attributes, crs: Option<&str>) -> Result<Table> {
    let file = nodes.file().to_owned();
    let id = |cell: Option<&Cell>| cell.map(|cell| cell.utf8().into_owned()).unwrap_or_default();
    let mut cells = Vec::new();
    let ids = (0..nodes.len()).map(|row| {
        nodes.records().read(row, 1, &|_| true, &mut cells);
        id(cells.first())
    });
    let rows = nodes.rows_by_id(0, ids)?;
    let end = |link: usize, side: &str| {
        let name = id(edges.get(link, side));
        rows.get(&name).copied().ok_or_else(|| {
            let place = edges.lines.get(link).map_or(Place::Link(link + 1), |&line| Place::Line(line));
            let name = quoted(crate::error::excerpt(&name));
            Error::row(&file, place, format!("a link names the node {name}, which the graph does not have"))
        })
    };
    let links =
        (0..edges.len()).map(|link| Ok([end(link, ENDS[0])?, end(link, ENDS[1])?])).collect::<Result<_>>()?;
    let list = (edges.len() > 0).then(|| edges.into_table(&file, Place::Link)).transpose()?.map(Box::new);
    nodes.network = Some(Network { id: 0, links, list, ends: [0, 1], position: position(&nodes, crs) });
    Ok(nodes)
}

/// Programs that draw or map graphs keep a node's place in `x` and `y`, beside colours and counts.
fn position(nodes: &Table, crs: Option<&str>) -> Option<Position> {
    let [x, y] = [nodes.named("x")?, nodes.named("y")?];
    let is_geographic = |crs: &str| {
        let crs = crs.trim().to_lowercase();
        [":4326", ":4269", ":4258", "crs84"].iter().any(|code| crs.ends_with(code))
            || ["+proj=longlat", "+proj=latlong", "geogcs", "geogcrs"]
                .iter()
                .any(|start| crs.starts_with(start))
    };
    match crs {
        Some(crs) if is_geographic(crs) => Some(Position::Sphere([y, x])),
        // A drawing's layout is no rival to real places.
        None if ["lat", "latitude"].iter().any(|name| nodes.named(name).is_some()) => None,
        _ => nodes
            .numbers(&[x, y])
            .iter()
            .all(|numbers| numbers.is_numeric())
            .then_some(Position::Plane([x, y])),
    }
}
