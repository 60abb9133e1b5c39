//! The estimators' parameters as the engine's options, and back.

use std::collections::HashMap;
use std::num::NonZero;
use std::thread::available_parallelism;

use kleave::{
    Balance, Bisect, Bound as Size, Init, LoadLimit, Method, Metric, Moves, Objective, Options, Route, Rule,
    SplitBy,
};
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};

use crate::errors::OptionError;
use crate::rows::matrix;

/// The words that a parameter takes.
type Words<T> = &'static [(&'static str, T)];

const METRICS: Words<(Metric, Route)> = &[
    ("euclidean", (Metric::Euclidean, Route::Straight)),
    ("geographic", (Metric::Geographic, Route::Straight)),
    ("cosine", (Metric::Cosine, Route::Straight)),
    ("links", (Metric::Euclidean, Route::Links)),
    ("precomputed", (Metric::Euclidean, Route::Costs)),
];
const OBJECTIVES: Words<Option<Objective>> =
    &[("auto", None), ("squared", Some(Objective::Squared)), ("distance", Some(Objective::Distance))];
const ROW_CENTRES: Words<bool> = &[("auto", false), ("rows", true)];
const INITS: Words<Init> = &[("auto", Init::Auto), ("k-means++", Init::Spread), ("random", Init::Random)];
const TEXTBOOK: Words<bool> = &[("auto", false), ("textbook", true)];
const RULES: Words<Rule> = &[("boundary", Rule::Boundary), ("nearest", Rule::Nearest)];
const STRATEGIES: Words<SplitBy> =
    &[("largest_gain", SplitBy::Gain), ("biggest_inertia", SplitBy::Sse), ("largest_cluster", SplitBy::Size)];

/// One parameter's value, with the name that a complaint needs.
pub(crate) struct Param<'py> {
    pub name: &'static str,
    pub value: Bound<'py, PyAny>,
}

impl<'py> Param<'py> {
    fn refuse(&self, expected: &str) -> PyErr {
        OptionError::new_err(format!("{} must be {expected}, not {:?}", self.name, self.value))
    }

    pub(crate) fn get<T: FromPyObjectOwned<'py>>(&self, expected: &str) -> PyResult<T> {
        self.value.extract().map_err(|_| self.refuse(expected))
    }

    fn word<T: Clone>(&self, words: Words<T>) -> PyResult<T> {
        let given = self.value.extract::<&str>().ok();
        let found = words.iter().find(|(word, _)| Some(*word) == given);
        found.map(|(_, meaning)| meaning.clone()).ok_or_else(|| {
            let listed: Vec<_> = words.iter().map(|(word, _)| format!("'{word}'")).collect();
            self.refuse(&format!("one of {}", listed.join(", ")))
        })
    }

    fn flag(&self) -> PyResult<bool> {
        self.get("True or False")
    }

    fn number(&self) -> PyResult<Option<f64>> {
        self.get("a number or None")
    }

    fn size(&self) -> PyResult<Option<Size>> {
        if let Ok(text) = self.value.extract::<&str>() {
            return kleave_table::percentage(text)
                .map(|share| Some(Size::Share(share)))
                .ok_or_else(|| self.refuse("a number, or a share such as '10%'"));
        } else if self.value.len().is_err() {
            return Ok(self.number()?.map(Size::All));
        }
        let refuse = || self.refuse("a number, or a list with one for each group");
        // A mapping would give its keys, and a set has no order.
        if self.value.cast::<PyMapping>().is_ok() || !self.value.hasattr("__getitem__")? {
            return Err(refuse());
        }
        let sizes = self.value.try_iter().and_then(|sizes| sizes.map(|size| size?.extract()).collect());
        sizes.map(|sizes| Some(Size::Each(sizes))).map_err(|_| refuse())
    }

    /// The entries of a mapping from the names of loads.
    fn by_load(&self) -> PyResult<Vec<(String, Self)>> {
        if self.value.is_none() {
            return Ok(Vec::new());
        }
        let items =
            self.value.cast::<PyMapping>().ok().and_then(|mapping| mapping.items().ok()?.extract().ok());
        let items: Vec<(String, Bound<'py, PyAny>)> =
            items.ok_or_else(|| self.refuse("a dict by the names of loads, or None"))?;
        Ok(items.into_iter().map(|(load, value)| (load, Self { name: self.name, value })).collect())
    }

    fn moves(&self) -> PyResult<Option<Moves>> {
        if self.value.cast::<PyMapping>().is_ok() {
            let Ok([(load, limit)]) = <[_; 1]>::try_from(self.by_load()?) else {
                return Err(self.refuse("a dict of one load"));
            };
            return Ok(match limit.number()? {
                _ if load == LoadLimit::ROWS => limit.moves()?,
                Some(share @ 0.0..1.0) => Some(Moves::LoadShare(load, share)),
                amount => amount.map(|amount| Moves::Load(load, amount)),
            });
        }
        let expected = "a number of rows, a share between 0.0 and 1.0, or None";
        match self.value.extract::<Option<i128>>() {
            Ok(_) => Ok(self.get::<Option<_>>(expected)?.map(Moves::Rows)),
            Err(_) => Ok(Some(Moves::Share(self.get(expected)?))),
        }
    }

    fn tries(&self) -> PyResult<Option<usize>> {
        match self.value.extract() {
            Ok("auto") => Ok(None),
            _ => self.get("'auto' or a positive integer").map(Some),
        }
    }

    /// Negative numbers count back from all cores, as in joblib.
    pub(crate) fn threads(&self) -> PyResult<Option<usize>> {
        Ok(match self.get::<Option<isize>>("an integer or None")? {
            None | Some(-1) => None,
            Some(jobs @ 0..) => Some(jobs.unsigned_abs()),
            Some(jobs) => {
                Some(available_parallelism().map_or(1, NonZero::get).saturating_add_signed(jobs + 1).max(1))
            }
        })
    }

    pub(crate) fn metric(&self) -> PyResult<Metric> {
        Ok(self.word(METRICS)?.0)
    }

    pub(crate) fn rule(&self) -> PyResult<Rule> {
        self.word(RULES)
    }
}

/// Reads the options of `verb`, and the number of columns that given centres have.
pub(crate) fn to_options(verb: &str, params: &Bound<'_, PyDict>) -> PyResult<(Options, Option<usize>)> {
    let param = |name| params.as_any().get_item(name).map(|value| Param { name, value });
    let mut method = match verb {
        "bisect" => Method::Bisect(Bisect {
            split_by: param("bisecting_strategy")?.word(STRATEGIES)?,
            max_size: param("size_max")?.number()?,
            max_radius: param("max_radius")?.number()?,
            refine: param("refine")?.flag()?,
            connected: param("connected")?.flag()?,
            textbook: param("method")?.word(TEXTBOOK)?,
        }),
        "balance" => Method::Balance(Balance {
            min_size: param("size_min")?.size()?,
            max_size: param("size_max")?.size()?,
            tolerance: param("tolerance")?.number()?,
            loads: load_limits([param("load_min")?, param("load_max")?, param("load_tolerance")?])?,
            max_radius: param("max_radius")?.number()?,
            leave_out: param("leave_out")?.flag()?,
            fixed_centres: param("fixed_centers")?.flag()?,
            max_moves: param("max_moves")?.moves()?,
            connected: param("connected")?.flag()?,
            textbook: param("method")?.word(TEXTBOOK)?,
            ..Balance::default()
        }),
        _ => Method::KMeans,
    };
    let init = param("init")?;
    let (init, columns) = match init.value.extract::<PyReadonlyArray2<f64>>() {
        Ok(centres) => (Init::Centres(centres.as_slice()?.to_vec()), Some(centres.shape()[1])),
        Err(_) => (init.word(INITS)?, None),
    };
    let is_fewest = verb == "balance" && matches!(param("n_clusters")?.value.extract(), Ok("fewest"));
    let k = if is_fewest { None } else { param("n_clusters")?.get("a positive integer or None")? };
    if let Method::Balance(balance) = &mut method {
        let centres = if let Init::Centres(centres) = &init {
            columns.and_then(|width| centres.len().checked_div(width))
        } else {
            None
        };
        let loads = balance.loads.iter().flat_map(|limit| [&limit.min, &limit.max]);
        let has_list = [&balance.min_size, &balance.max_size]
            .into_iter()
            .chain(loads)
            .any(|size| matches!(size, Some(Size::Each(_))));
        // More starting centres than groups is a mistake, as in scikit-learn, unless they are sites.
        let has_sites_to_spare = balance.fixed_centres && k.is_some() && centres > k;
        balance.optional_groups = has_sites_to_spare || (is_fewest && (has_list || centres.is_some()));
    }
    let defaults = Options::new(method);
    let options = Options {
        k,
        metric: param("metric")?.metric()?,
        route: param("metric")?.word(METRICS)?.1,
        objective: if params.contains("objective")? { param("objective")?.word(OBJECTIVES)? } else { None },
        row_centres: params.contains("centers")? && param("centers")?.word(ROW_CENTRES)?,
        init,
        tries: param("n_init")?.tries()?,
        max_iter: param("max_iter")?
            .get::<Option<_>>("a positive integer or None")?
            .unwrap_or(defaults.max_iter),
        tol: param("tol")?.get("a number")?,
        threads: param("n_jobs")?.threads()?,
        ..defaults
    };
    let seed: Option<u64> = param("random_state")?.get("an integer from 0, a NumPy generator or None")?;
    Ok((Options { seed: seed.unwrap_or(options.seed), ..options }, columns))
}

fn load_limits([least, most, even]: [Param<'_>; 3]) -> PyResult<Vec<LoadLimit>> {
    fn of_load(limits: &mut Vec<LoadLimit>, name: String) -> &mut LoadLimit {
        let at = limits.iter().position(|limit| limit.name == name).unwrap_or_else(|| {
            limits.push(LoadLimit::new(name));
            limits.len() - 1
        });
        &mut limits[at]
    }
    let mut limits = Vec::new();
    for (name, limit) in most.by_load()? {
        of_load(&mut limits, name).max = limit.size()?;
    }
    for (name, limit) in least.by_load()? {
        of_load(&mut limits, name).min = limit.size()?;
    }
    for (name, limit) in even.by_load()? {
        of_load(&mut limits, name).tolerance = limit.number()?;
    }
    Ok(limits)
}

fn spell_size<'py>(py: Python<'py>, size: &Size) -> PyResult<Bound<'py, PyAny>> {
    match size {
        Size::All(size) => size.into_bound_py_any(py),
        Size::Each(sizes) => sizes.into_bound_py_any(py),
        // Moving the exponent keeps 0.07 from becoming 7.000000000000001%.
        Size::Share(share) => {
            format!("{}%", format!("{share}e2").parse().unwrap_or(100.0 * share)).into_bound_py_any(py)
        }
    }
}

/// The parameters that give a model's options.
pub(crate) fn from_model<'py>(py: Python<'py>, model: &kleave::Model) -> PyResult<Bound<'py, PyDict>> {
    let (options, params) = (model.options(), PyDict::new(py));
    params.set_item("n_clusters", options.k)?;
    let metric = if options.route == Route::Straight { options.metric } else { Metric::Euclidean };
    params.set_item("metric", spell(METRICS, &(metric, options.route)))?;
    if !matches!(options.method, Method::Bisect(_)) {
        params.set_item("objective", spell(OBJECTIVES, &options.objective))?;
        params.set_item("centers", spell(ROW_CENTRES, &options.row_centres))?;
    }
    if options.max_iter != Options::new(options.method.clone()).max_iter {
        params.set_item("max_iter", options.max_iter)?;
    }
    params.set_item("tol", options.tol)?;
    if let Some(tries) = options.tries {
        params.set_item("n_init", tries)?;
    }
    if options.seed != Options::new(Method::KMeans).seed {
        params.set_item("random_state", options.seed)?;
    }
    match &options.init {
        Init::Centres(centres) => {
            params.set_item("init", matrix(py, unscaled(model, centres), model.dims())?)?
        }
        word => params.set_item("init", spell(INITS, word))?,
    }
    match &options.method {
        Method::KMeans => return Ok(params),
        Method::Bisect(bisect) => {
            params.set_item("bisecting_strategy", spell(STRATEGIES, &bisect.split_by))?;
            params.set_item("size_max", bisect.max_size)?;
            params.set_item("max_radius", bisect.max_radius)?;
            params.set_item("refine", bisect.refine)?;
        }
        Method::Balance(balance) => {
            for (name, size) in [("size_min", &balance.min_size), ("size_max", &balance.max_size)] {
                params.set_item(name, size.as_ref().map(|size| spell_size(py, size)).transpose()?)?;
            }
            let [least, most, even] = [(); 3].map(|()| PyDict::new(py));
            for LoadLimit { name, min, max, tolerance } in &balance.loads {
                min.iter().try_for_each(|min| least.set_item(name, spell_size(py, min)?))?;
                max.iter().try_for_each(|max| most.set_item(name, spell_size(py, max)?))?;
                tolerance.iter().try_for_each(|share| even.set_item(name, share))?;
            }
            for (name, limits) in [("load_min", least), ("load_max", most), ("load_tolerance", even)] {
                params.set_item(name, Some(limits).filter(|limits| !limits.is_empty()))?;
            }
            params.set_item("max_radius", balance.max_radius)?;
            params.set_item("leave_out", balance.leave_out)?;
            let moves = balance.max_moves.as_ref().map(|moves| match moves {
                Moves::Rows(rows) => rows.into_bound_py_any(py),
                Moves::Share(share) => share.into_bound_py_any(py),
                Moves::Load(name, limit) | Moves::LoadShare(name, limit) => {
                    HashMap::from([(name, limit)]).into_bound_py_any(py)
                }
            });
            params.set_item("max_moves", moves.transpose()?)?;
            params.set_item("tolerance", balance.tolerance)?;
            params.set_item("fixed_centers", balance.fixed_centres)?;
        }
    }
    params.set_item("connected", options.method.is_connected())?;
    params.set_item("method", spell(TEXTBOOK, &options.method.is_textbook()))?;
    Ok(params)
}

/// Points in the units of the table that the command line read.
pub(crate) fn unscaled(model: &kleave::Model, points: &[f64]) -> Vec<f64> {
    match model.columns() {
        Some(columns) => {
            points.iter().zip(columns.iter().cycle()).map(|(&x, column)| column.invert(x)).collect()
        }
        None => points.to_vec(),
    }
}

fn spell<T: PartialEq>(words: Words<T>, meaning: &T) -> Option<&'static str> {
    words.iter().find(|(_, known)| known == meaning).map(|&(word, _)| word)
}
