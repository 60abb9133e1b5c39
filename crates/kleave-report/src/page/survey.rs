//! The page for a range of k.

use maud::html;

use super::capitalised;
use super::curves::curves;
use super::document::Document;
use super::record::{MOST_NAMES, record};
use crate::Survey;
use kleave::Level;

impl Survey {
    /// A self-contained page with the curves of SSE, silhouette and sizes against k.
    pub fn to_html(&self) -> String {
        let line = |value: fn(&Level) -> Option<f64>| -> Vec<_> {
            self.levels.iter().filter_map(|level| Some([level.k as f64, value(level)?])).collect()
        };
        let (clearest, table) = (self.clearest(), self.table());
        let sizes = [line(|level| Some(level.smallest)), line(|level| Some(level.largest))];
        let mut facts = vec![("Method", format!("{} for each number of groups", self.method))];
        facts.extend(self.preparation.facts(&self.columns, self.is_geographic(), MOST_NAMES));
        let body = html! {
            section #curves {
                p.lead {
                    "Where the squared error (SSE) flattens, more groups gain little. The silhouette, "
                    "measured on a sample, is higher when groups stand more clearly apart."
                    @if let Some(k) = clearest { " It is highest for " b { "k = " (k) } "." }
                }
                div.pair {
                    @let sse = if self.is_geographic() { "SSE, km²" } else { "SSE" };
                    (curves(sse, &[line(|level| Some(level.sse))], clearest))
                    (curves("Silhouette", &[line(|level| level.silhouette)], clearest))
                    (curves("Smallest and largest group", &sizes, clearest))
                    div.scroll { table {
                        thead { tr { @for field in &table {
                            th {
                                @if field.heading == "k" { "Groups" } @else { (capitalised(&field.heading)) }
                            }
                        } } }
                        tbody { @for (index, level) in self.levels.iter().enumerate() {
                            tr.best[Some(level.k) == clearest] {
                                @for field in &table { td { (field.cells[index]) } }
                            }
                        } }
                    } }
                }
            }
            (record(&facts, &[]))
        };
        let (source, subtitle) = (self.preparation.source.as_deref(), &self.headline());
        Document { title: "How many groups?", source, subtitle, tiles: None }.around(body)
    }
}
