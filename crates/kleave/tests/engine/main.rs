//! The engine through its public API.

mod balance;
mod bisect;
mod combinations;
mod connected;
mod distances;
mod faults;
mod inputs;
mod kmeans;
mod links;
mod many_groups;
mod many_rows;
mod pitfalls;
mod territories;
