//! The search for many groups of wide rows, such as embeddings.
//!
//! With hundreds of columns a small sample says little about a centre, so there is one long search
//! on nearly all rows, held as 8-bit codes, in place of many short ones. Groups are split level by
//! level, and Hartigan's method refines them after each. Only the starting centres and prices come
//! from here: the fit still ends on an exact assignment of the rows themselves.

mod centres;
mod hartigan;
mod multipliers;
mod run;
mod split;
