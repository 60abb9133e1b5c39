//! What the page's script needs to know, beyond what it can read from the drawing.

use serde_json::{Value, json};

use super::Page;
use super::frame::WIDTH;
use crate::GroupSummary;
use crate::numbers::{amount, counted, figure, fixed, percent, rounded};

/// On a map narrower than this, a position is given to a metre and not to a hundred.
const MOST_KM_FOR_METRES: f64 = 200.0;

impl Page<'_> {
    pub(super) fn facts(&self) -> Value {
        let (scene, nodes, summary) = (&self.scene, &self.nodes, &self.summary);
        let rows: Vec<_> = self.layers().into_values().flatten().map(|dot| dot.row).collect();
        let figures = || (0..nodes.len()).map(|node| self.levels.figures(node));
        let towns = scene.atlas.towns.iter().map(|(name, at)| json!([name, at.x, at.y]));
        json!({
            "width": WIDTH,
            "height": scene.frame.height,
            "map": scene.projection.map().map(|map| map.facts(&scene.frame)),
            "tiles": self.tiles().map(|tiles| &tiles.template),
            "towns": towns.collect::<Vec<_>>(),
            "names": self.outcome.model.names(),
            "leaves": nodes.leaves,
            "splits": nodes.splits,
            "ranking": if nodes.splits.is_empty() { Vec::new() } else { nodes.ranking() },
            "levels": self.levels.stops().map(|k| self.level(k)).collect::<Vec<_>>(),
            "colours": self.colours,
            "centres": scene.centres.iter().map(|at| [at.x, at.y]).collect::<Vec<_>>(),
            "sizes": figures().map(|group| group.map(|group| group.size)).collect::<Vec<_>>(),
            "notes": figures().map(|group| Some(self.describe_group(group?))).collect::<Vec<_>>(),
            "allRows": self.outcome.data.rows(),
            "leftOut": summary.left_out,
            "rowNames": rows.iter().map(|&row| (self.row_name)(row)).collect::<Vec<_>>(),
            "rowNotes": rows.iter().map(|&row| self.describe_row(row)).collect::<Vec<_>>(),
        })
    }

    /// The texts that change with the slider.
    fn level(&self, k: usize) -> Value {
        let grouping = self.levels.grouping(&self.summary, k);
        let heaviest = grouping.groups.iter().map(|group| group.weight).fold(f64::MIN_POSITIVE, f64::max);
        json!({
            "k": k,
            "title": self.title(k),
            "figures": self.key_figures(&grouping),
            "findings": self.summary.findings(&grouping),
            "errorLeft": percent(self.levels.error_left(k)),
            "heaviest": format!("{:.3}", if grouping.is_final { 1.0 } else { heaviest / self.gauge_length() }),
        })
    }

    fn describe_group(&self, group: &GroupSummary) -> String {
        let mut parts = vec![counted(group.size, "row")];
        parts.extend(
            self.summary.weighted.then(|| format!("{} {}", self.summary.weight_name(), figure(group.weight))),
        );
        let totals = group.totals.0.iter().filter(|(name, _)| name != self.summary.weight_name());
        parts.extend(totals.map(|(name, total)| format!("{name} {}", figure(*total))));
        if !self.summary.unit.is_empty() {
            parts.push(format!(
                "mean {} km, radius {} km",
                rounded(group.mean_distance, 3),
                rounded(group.radius, 3)
            ));
        }
        parts.join(" · ")
    }

    /// Only what the picture shows of a row: where it lies, how large it is and whether it moved.
    fn describe_row(&self, row: usize) -> String {
        let (outcome, data) = (self.outcome, &self.outcome.data);
        let mut parts = Vec::new();
        let preparation = &self.summary.preparation;
        // A filled cell would pass for the row's own value, and so would an area's centroid.
        let is_own = preparation.filled.is_empty() && preparation.positioned == 0 && outcome.areas.is_none();
        if (1..=2).contains(&self.summary.headings.len()) && is_own {
            let values = (0..data.dims()).map(|column| outcome.unscale(column, data.get(row, column)));
            let km = self.scene.projection.map().map(|map| map.km_across(&self.scene.frame));
            let show = |value: f64| {
                km.map_or_else(
                    || amount(value),
                    |km| fixed(value, if km < MOST_KM_FOR_METRES { 5 } else { 3 }),
                )
            };
            parts.push(values.map(show).collect::<Vec<_>>().join(", "));
        }
        parts.extend(
            data.weights().map(|weights| format!("{} {}", self.summary.weight_name(), figure(weights[row]))),
        );
        parts.extend(outcome.left(row).map(|from| format!("moved from {}", outcome.cluster(from))));
        parts.extend(outcome.is_new(row).then(|| "new".into()));
        parts.join(" · ")
    }
}
