//! Messages between the driver and workers in other processes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::runtime::Error;

/// Carries messages between the driver and its workers. They are not a stable format: both ends
/// must run the same release.
pub trait Transport: Send {
    /// Sends one request to every worker, and returns their replies merged in the order of their indices.
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, Error>;
}

/// Follows the tag of every message.
const RELEASE: &[u8] = concat!(env!("CARGO_PKG_VERSION"), "\n").as_bytes();

pub(crate) const LABELLING: u8 = u8::MAX;

pub(crate) fn encode(tag: u8, content: &impl Serialize) -> Result<Vec<u8>, Error> {
    let mut message = [&[tag], RELEASE].concat();
    postcard::to_extend(content, &mut message).map_err(|error| Error::Transport(error.to_string()))?;
    Ok(message)
}

pub(crate) fn decode<T: DeserializeOwned>(tag: u8, message: &[u8]) -> Result<T, Error> {
    let content = message
        .strip_prefix(&[tag])
        .ok_or_else(|| Error::Transport("a message is of the wrong kind".into()))?;
    let content = content
        .strip_prefix(RELEASE)
        .ok_or_else(|| Error::Transport("the driver and a worker run different releases of Kleave".into()))?;
    postcard::from_bytes_exact(content).map_err(|error| Error::Transport(error.to_string()))
}
