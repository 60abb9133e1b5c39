//! The table of `--costs`: a list of pairs, a matrix headed by names, or a bare matrix in the order of the rows.

use std::collections::{HashMap, HashSet};

use kleave_io::{Floats, Numbers, Table, quoted};

use crate::codes::Codes;
use crate::error::{Result, bail};
use crate::placed::Placed;

/// A list is spread into a matrix. Past this many cells, it must fill a tenth of them.
const MOST_SPARSE_CELLS: usize = 50_000_000;

/// The cost from each placed row to each centre, row after row, with infinity for a missing pair.
pub struct Costs {
    pub values: Floats,
    pub width: usize,
    /// Whether the columns are groups, and not the rows themselves.
    pub are_groups: bool,
    pub file: String,
}

/// What the names in a table of costs may stand for.
pub struct Ends<'a> {
    /// The ids of all rows of the data, if they have any.
    pub ids: Option<&'a [String]>,
    pub placed: &'a Placed,
    /// The names of the groups' centres, if they are listed.
    pub groups: &'a [String],
    /// Whether those must be the centres. Otherwise they are if the table names any that is no row.
    pub is_fixed: bool,
}

/// One cost, from one name to another, and its cell. Names are places in [`Named::names`].
#[derive(Clone, Copy)]
struct Entry {
    ends: [u32; 2],
    cost: f64,
    cell: (usize, usize),
}

/// A table whose costs go by names.
struct Named<'a> {
    table: &'a Table,
    /// Each with the cell that first has it. A header has no row.
    names: Vec<(String, Option<usize>, usize)>,
    /// For each row, its name. In a list, the same for its second end.
    by_row: Vec<Vec<u32>>,
    /// In a matrix, the name of each column after the first.
    by_column: Vec<u32>,
    /// The columns of costs.
    costs: Vec<Vec<f64>>,
    /// A list without a header has a pair there.
    first: Option<Entry>,
}

impl Costs {
    pub fn read(table: &Table, ends: &Ends) -> Result<Self> {
        if let Some((values, width)) = table.bare_matrix().transpose()? {
            return Self::bare(table, values, width, ends);
        }
        let Some(ids) = ends.ids else {
            bail!(
                "{}: its costs go by names, so --id must give the column that names the rows",
                table.file()
            );
        };
        let rows: HashMap<&str, u32> = ids.iter().map(String::as_str).zip(0..).collect();
        let groups: HashMap<&str, u32> = ends.groups.iter().map(String::as_str).zip(0..).collect();
        let named = Named::read(table, |name| rows.contains_key(name) || groups.contains_key(name))?;
        let [as_row, as_group] = [&rows, &groups].map(|known| {
            named.names.iter().map(|(name, ..)| known.get(name.as_str()).copied()).collect::<Vec<_>>()
        });
        if let Some(unknown) =
            (0..as_row.len()).find(|&name| as_row[name].is_none() && as_group[name].is_none())
        {
            let what = if groups.is_empty() {
                "the id of a row; --groups lists centres that are not rows"
            } else {
                "the id of a row, nor a group"
            };
            match &named.names[unknown] {
                &(_, Some(row), column) => {
                    bail!(table.cell_error(row, column, format_args!("is not {what}")))
                }
                (name, ..) => bail!("{}: {} in its first line is not {what}", table.file(), quoted(name)),
            }
        }
        let are_groups = ends.is_fixed || as_row.iter().any(Option::is_none);
        let as_placed: Vec<_> = as_row.iter().map(|row| ends.placed.find((*row)?)).collect();
        let (as_centre, width) =
            if are_groups { (&as_group, groups.len()) } else { (&as_placed, ends.placed.len()) };
        let (cells, count) = (ends.placed.len().saturating_mul(width), named.costs.len() * table.len());
        if cells > MOST_SPARSE_CELLS.max(10 * count) {
            bail!(
                "{}: its {count} costs are too few for {cells} pairs; give them as --links, with --metric links",
                table.file()
            );
        }

        // Costs run from rows to centres, unless only the reverse makes sense of the names. A pair that is not
        // given takes the cost of its return if the table mixes directions, or has no pair of rows both ways.
        let fits = |[row, centre]: [u32; 2]| {
            as_row[row as usize].is_some() && (!are_groups || as_group[centre as usize].is_some())
        };
        let is_forward = named.entries().all(|entry| fits(entry.ends));
        let is_backward =
            !is_forward && named.entries().all(|Entry { ends: [from, to], .. }| fits([to, from]));
        let cell = |[row, centre]: [u32; 2]| {
            Some(as_placed[row as usize]? as usize * width + as_centre[centre as usize]? as usize)
        };
        let turned = |[from, to]: [u32; 2]| [to, from];
        let mut values = vec![f64::NAN; cells];
        for entry in named.entries() {
            let Some(at) = cell(if is_backward { turned(entry.ends) } else { entry.ends }) else { continue };
            if !values[at].is_nan() && values[at] != entry.cost {
                bail!(named.given_twice(&entry));
            }
            values[at] = entry.cost;
        }
        let is_open = |ends| cell(turned(ends)).filter(|&at| values[at].is_nan());
        let is_one_way =
            || named.entries().all(|entry| entry.ends[0] == entry.ends[1] || is_open(entry.ends).is_some());
        let needs_returns = if are_groups { !is_forward && !is_backward } else { is_one_way() };
        if needs_returns {
            let returns: Vec<_> =
                named.entries().filter_map(|entry| Some((is_open(entry.ends)?, entry.cost))).collect();
            returns.into_iter().for_each(|(at, cost)| values[at] = cost);
        }
        // A row is at no distance from itself, also as a listed centre in a table of costs between rows.
        if are_groups && needs_returns {
            let own = (0..named.names.len() as u32).filter_map(|name| cell([name, name]));
            own.for_each(|at| values[at] = if values[at].is_finite() { values[at] } else { 0.0 });
        } else if !are_groups {
            values.iter_mut().step_by(width + 1).filter(|own| !own.is_finite()).for_each(|own| *own = 0.0);
        }
        values.iter_mut().filter(|cost| cost.is_nan()).for_each(|cost| *cost = f64::INFINITY);
        Ok(Self { values: Floats::Double(values.into()), width, are_groups, file: table.file().to_owned() })
    }

    /// A row for each of the data's, and a column for each of those or for each group.
    fn bare(table: &Table, values: Floats, width: usize, ends: &Ends) -> Result<Self> {
        let (rows, groups, file) =
            (ends.placed.len() + ends.placed.others(), ends.groups.len(), table.file().to_owned());
        let are_groups = ends.is_fixed || (groups != rows && [width, table.len()].contains(&groups));
        let columns = if are_groups { groups } else { rows };
        if (table.len(), width) == (columns, rows) && columns != rows {
            let values = transposed(&values, width);
            return Ok(Self {
                values: ends.placed.keep_block(values, columns),
                width: columns,
                are_groups,
                file,
            });
        } else if (table.len(), width) != (rows, columns) {
            let each = if are_groups { "group" } else { "row" };
            bail!(
                "{file}: it is {} × {width}, but needs {rows} × {columns}: a row for each row, and a column for each {each}",
                table.len()
            );
        }
        let values = ends.placed.keep_block(values, width);
        if are_groups || ends.placed.others() == 0 {
            return Ok(Self { values, width, are_groups, file });
        }
        let width = ends.placed.len();
        let values = transposed(&ends.placed.keep_block(transposed(&values, rows), width), width);
        Ok(Self { values, width, are_groups, file })
    }

    pub fn get(&self, row: usize, column: usize) -> f64 {
        match &self.values {
            Floats::Single(values) => values[row * self.width + column].into(),
            Floats::Double(values) => values[row * self.width + column],
        }
    }
}

fn transposed(values: &Floats, width: usize) -> Floats {
    fn turn<T: Copy>(values: &[T], width: usize) -> Vec<T> {
        (0..width).flat_map(|column| values[column..].iter().step_by(width)).copied().collect()
    }
    match values {
        Floats::Single(values) => Floats::Single(turn(values, width).into()),
        Floats::Double(values) => Floats::Double(turn(values, width).into()),
    }
}

impl<'a> Named<'a> {
    fn read(table: &'a Table, is_known: impl Fn(&str) -> bool) -> Result<Self> {
        if table.width() < 2 {
            bail!("{}: costs need three columns (from, to, cost), or a matrix headed by names", table.file());
        }
        let header = |column| table.header(column).unwrap_or_default();
        let first_cost = header(2.min(table.width() - 1))
            .parse::<f64>()
            .ok()
            .filter(|_| is_known(header(0)) && is_known(header(1)));
        let is_list =
            table.width() == 3 && (first_cost.is_some() || !is_known(header(1)) || !is_known(header(2)));
        let mut named = Self {
            table,
            names: Vec::new(),
            by_row: Vec::new(),
            by_column: Vec::new(),
            costs: Vec::new(),
            first: None,
        };
        let mut places = HashMap::new();
        let mut place = |name: &str, row: Option<usize>, column: usize| {
            *places.entry(name.to_owned()).or_insert_with(|| {
                named.names.push((name.to_owned(), row, column));
                named.names.len() as u32 - 1
            })
        };
        let first_cost_column = if is_list { 2 } else { 1 };
        for column in 0..first_cost_column {
            let codes = Codes::read(table, column, 0..table.len())?;
            let mut known = vec![None; codes.values.len()];
            let name = |(row, code): (usize, &Option<u32>)| match *code {
                Some(code) => Ok(*known[code as usize]
                    .get_or_insert_with(|| place(&codes.values[code as usize], Some(row), column))),
                None => Err(table.cell_error(row, column, "is empty, but a cost needs both its ends")),
            };
            named.by_row.push(codes.rows.iter().enumerate().map(name).collect::<Result<_, _>>()?);
        }
        if !is_list {
            named.by_column = (1..table.width()).map(|column| place(header(column), None, column)).collect();
        } else if let Some(cost) = first_cost {
            if !(0.0..f64::INFINITY).contains(&cost) {
                bail!("{}: the cost in its first line is {cost}, but must be a number from 0", table.file());
            }
            named.first = Some(Entry {
                ends: [0, 1].map(|column| place(header(column), None, column)),
                cost,
                cell: (0, 2),
            });
        }
        let columns = Vec::from_iter(first_cost_column..table.width());
        named.costs =
            table.numbers(&columns).into_iter().map(Numbers::into_values).collect::<Result<_, _>>()?;
        named.check(is_list)?;
        Ok(named)
    }

    /// Refuses a negative cost. In a list, where a pair can be left out, `NaN` is taken for a failure too.
    fn check(&self, is_list: bool) -> Result<()> {
        let has_gaps = is_list && self.costs[0].iter().any(|cost| cost.is_nan());
        let texts = if has_gaps { self.table.texts(2)? } else { Vec::new() };
        let failed: HashSet<_> =
            (0..texts.len()).filter(|&row| texts[row].eq_ignore_ascii_case("nan")).collect();
        match self
            .entries()
            .find(|entry| entry.cost < 0.0 || (entry.cost.is_infinite() && failed.contains(&entry.cell.0)))
        {
            Some(entry) => {
                bail!(self.error(&entry, if entry.cost < 0.0 { "is negative" } else { "is not a number" }))
            }
            None => Ok(()),
        }
    }

    /// An empty cell forbids its pair.
    fn entries(&self) -> impl Iterator<Item = Entry> {
        let cells =
            (0..self.table.len()).flat_map(|row| (0..self.costs.len()).map(move |column| (row, column)));
        let entry = |(row, column): (usize, usize)| {
            let to = self.by_row.get(1).map_or_else(|| self.by_column[column], |ends| ends[row]);
            let cost = Some(self.costs[column][row]).filter(|cost| !cost.is_nan()).unwrap_or(f64::INFINITY);
            Entry { ends: [self.by_row[0][row], to], cost, cell: (row, self.by_row.len() + column) }
        };
        self.first.into_iter().chain(cells.map(entry))
    }

    fn given_twice(&self, entry: &Entry) -> kleave_io::Error {
        let earlier = self
            .entries()
            .find(|earlier| earlier.ends == entry.ends)
            .map_or(f64::NAN, |earlier| earlier.cost);
        self.error(entry, &format!("differs from the {earlier} given before"))
    }

    fn error(&self, Entry { ends, cell: (row, column), .. }: &Entry, problem: &str) -> kleave_io::Error {
        let [from, to] = ends.map(|name| quoted(&self.names[name as usize].0));
        self.table.cell_error(*row, *column, format_args!("{problem}, as the cost from {from} to {to}"))
    }
}
