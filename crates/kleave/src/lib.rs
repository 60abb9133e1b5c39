//! Divide rows into k compact groups, the same way every time.
