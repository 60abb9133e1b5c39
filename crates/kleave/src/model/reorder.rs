//! The same fit, with its columns or its groups in another order.

use super::fitted::Fit;
use crate::problem::Init;
use crate::space::PowerDiagram;

impl Fit {
    /// Makes column `order[j]` column `j`, as if the rows had come so. A caller that sorts its columns
    /// before a fit, so that their order has no say, can thus undo that.
    ///
    /// # Panics
    /// On the sphere, or if `order` is not an order of the columns.
    pub fn reorder_columns(&mut self, order: &[usize]) {
        let model = &mut self.model;
        assert_eq!(order.len(), model.boundaries.cells.dims, "the working coordinates must be the columns");
        let permute = |points: &mut Vec<f64>| {
            *points = points
                .chunks_exact(order.len())
                .flat_map(|point| order.iter().map(|&column| point[column]))
                .collect();
        };
        permute(&mut model.boundaries.cells.centres);
        model.centres.iter_mut().for_each(permute);
        let depots = model.boundaries.by_distance.iter_mut().flat_map(|rule| &mut rule.depots);
        depots.for_each(|depots| permute(&mut depots.0));
        model.boundaries.enclaves.iter_mut().for_each(|enclave| permute(&mut enclave.point));
        if let Some(tree) = &mut model.boundaries.tree {
            permute(&mut tree.centres);
            tree.splits
                .iter_mut()
                .flat_map(|split| [&mut split.plane.origin, &mut split.plane.normal])
                .for_each(permute);
        }
        if let Init::Centres(centres) = &mut model.options.init {
            permute(centres);
        }
        if let Some(columns) = &mut model.columns {
            *columns = order.iter().map(|&column| columns[column].clone()).collect();
        }
    }

    /// Numbers the groups in lexicographic order of their centres, as a fit does unless its groups were
    /// listed, pinned to or there before. It is for such a fit only.
    pub fn sort_groups(&mut self) {
        let centres =
            PowerDiagram::free(self.model.working_centres().to_vec(), self.model.boundaries.cells.dims);
        self.renumber(&centres.sorted_order(self.model.metric()));
    }
}
