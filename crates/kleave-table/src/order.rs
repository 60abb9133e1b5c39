//! The same groups whatever the order of a file's columns: the engine gets them in the order of their names.

use kleave::{Init, Options, Route};
use kleave_io::Floats;
use rayon::prelude::*;

use crate::features::Features;
use crate::request::Request;

/// For each column of the fit, its place among the features. `None` if they stay as they are.
pub fn by_name(features: &Features, request: &Request) -> Option<Vec<usize>> {
    let Features { columns, sources, .. } = features;
    let has_file_order = request.selection.columns.is_empty() && columns.iter().all(|column| column.named);
    let is_one_vector = sources.iter().all(|&source| source == sources[0]);
    // A position has an order of its own, and the textbook rules depend on the order.
    if !has_file_order
        || is_one_vector
        || features.is_coordinates
        || request.options.method.is_textbook()
        || request.options.route != Route::Straight
    {
        return None;
    }
    let mut order: Vec<usize> = (0..columns.len()).collect();
    // Shorter numbers first, so that x2 stays before x10 and such tables need no copy.
    order.sort_by_cached_key(|&column| {
        let name = columns[column].name.to_lowercase();
        (name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned(), name.len(), name)
    });
    (!order.is_sorted()).then_some(order)
}

fn permuted<T: Copy + Default + Send + Sync>(values: &[T], order: &[usize]) -> Vec<T> {
    let mut rows = vec![T::default(); values.len()];
    let pairs = rows.par_chunks_mut(order.len()).zip(values.par_chunks(order.len())).with_min_len(4096);
    pairs
        .for_each(|(slots, row)| slots.iter_mut().zip(order).for_each(|(slot, &column)| *slot = row[column]));
    rows
}

/// The rows with their columns in this order.
pub fn rows(values: &Floats, order: Option<&[usize]>) -> Floats {
    match (values, order) {
        (_, None) => values.clone(),
        (Floats::Single(values), Some(order)) => Floats::Single(permuted(values, order).into()),
        (Floats::Double(values), Some(order)) => Floats::Double(permuted(values, order).into()),
    }
}

/// Puts the columns of any given centres in this order.
pub fn centres(options: &mut Options, order: Option<&[usize]>) {
    if let (Init::Centres(centres), Some(order)) = (&mut options.init, order) {
        *centres = permuted(centres, order);
    }
}

/// The order that undoes this one.
pub fn inverse(order: &[usize]) -> Vec<usize> {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &column)| places[column] = place);
    places
}
