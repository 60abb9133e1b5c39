//! The engine through its public API.

mod balance;
mod bisect;
mod inputs;
mod kmeans;
mod pitfalls;
mod territories;
