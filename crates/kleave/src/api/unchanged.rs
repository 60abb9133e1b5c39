//! Replanning a plan that needs no change.

use super::plan::Plan;
use crate::model::Fit;
use crate::problem::{Code, Data, Init, Method};
use crate::runtime::{Context, Error};

impl Plan {
    /// The search for whole rows is never the last word, so from its own plan it might find a slightly
    /// more even or cheaper one. That is not worth a move: if the earlier groups are just what a fresh fit
    /// gives, this is that fit under their numbers.
    pub(super) fn unchanged(
        &self,
        cx: Context,
        data: &Data,
        replanned: &Fit,
        shards: usize,
    ) -> Result<Option<Fit>, Error> {
        let (Method::Balance(balance), Some(previous)) = (&self.options().method, data.previous()) else {
            return Ok(None);
        };
        let earlier: Option<Vec<_>> = previous
            .iter()
            .map(|group| group.filter(|&group| (group as usize) < replanned.model.k()))
            .collect();
        let mut fresh = *data;
        fresh.codes[Code::Previous as usize] = None;
        let is_searched = data.weights.is_some()
            || !balance.loads.is_empty()
            || fresh.codes.iter().any(Option::is_some)
            || balance.connected
            || self.options().has_row_centres()
            || balance.max_radius.is_some();
        let Some(earlier) = earlier
            .filter(|earlier| is_searched && balance.max_moves.is_none() && *earlier != replanned.labels)
        else {
            return Ok(None);
        };
        if !replanned.model.evaluate(&fresh, &earlier)?.violations.is_empty() {
            return Ok(None);
        }
        let fit = match self.fit_in_shards(cx, &fresh, shards) {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            fit => fit.ok().filter(|fit| fit.model.k() == replanned.model.k()),
        };
        Ok(fit.and_then(|mut fit| {
            let mut order = vec![0; fit.model.k()];
            earlier
                .iter()
                .zip(&fit.labels)
                .for_each(|(&earlier, &label)| order[earlier as usize] = label as usize);
            let is_same = earlier
                .iter()
                .zip(&fit.labels)
                .all(|(&earlier, &label)| order[earlier as usize] == label as usize);
            let mut sorted = order.clone();
            sorted.sort_unstable();
            // Groups that have limits, centres or pins of their own cannot trade numbers.
            let is_free = fit.model.options.method.limits().iter().all(|limit| limit.listed().is_none())
                && self.options().init == Init::Auto
                && data.codes[Code::Pin as usize].is_none();
            (is_same && sorted.into_iter().eq(0..order.len()) && (is_free || order.is_sorted())).then(|| {
                fit.renumber(&order);
                fit
            })
        }))
    }
}
