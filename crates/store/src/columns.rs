//! Between the model's values and what columns hold.

use crate::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sightline_model::NodeId;
use std::cell::RefCell;
use std::io::Read;
use zstd::zstd_safe::{DCtx, ResetDirective, get_error_name};

/// zstd's own default.
const LEVEL: i32 = 3;

thread_local! {
    // Setting these up takes longer than using them on a step.
    static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::default();
}

/// Postgres takes no NUL, and nothing that is stored has one.
pub(crate) fn text(given: &str) -> String {
    given.replace('\0', "\u{fffd}")
}

pub(crate) fn pack(bytes: &[u8]) -> Result<Vec<u8>> {
    COMPRESSOR.with_borrow_mut(|compressor| {
        compressor.set_compression_level(LEVEL)?;
        Ok(compressor.compress(bytes)?)
    })
}

pub(crate) fn unpack(packed: &[u8]) -> Result<Vec<u8>> {
    DECOMPRESSOR.with_borrow_mut(|context| {
        // The last value may have been damaged, and left it half way.
        context.reset(ResetDirective::SessionOnly).map_err(|code| Error::damaged(get_error_name(code)))?;
        let mut bytes = Vec::new();
        zstd::Decoder::with_context(packed, context).read_to_end(&mut bytes).map_err(Error::damaged)?;
        Ok(bytes)
    })
}

pub(crate) fn unpack_text(packed: &[u8]) -> Result<String> {
    String::from_utf8(unpack(packed)?).map_err(Error::damaged)
}

pub(crate) fn pack_json(value: &impl Serialize) -> Result<Vec<u8>> {
    pack(&serde_json::to_vec(value)?)
}

pub(crate) fn unpack_json<T: DeserializeOwned>(packed: &[u8]) -> Result<T> {
    Ok(serde_json::from_slice(&unpack(packed)?)?)
}

pub(crate) fn from_json<T: DeserializeOwned>(body: &str) -> Result<T> {
    Ok(serde_json::from_str(body)?)
}

pub(crate) fn all_from_json<T: DeserializeOwned>(bodies: Vec<String>) -> Result<Vec<T>> {
    bodies.iter().map(|body| from_json(body)).collect()
}

pub(crate) fn node_id(bytes: &[u8]) -> Result<NodeId> {
    <[u8; 16]>::try_from(bytes).map(NodeId::from).map_err(Error::damaged)
}

/// The variant of one of the model's enums that a word spells.
pub(crate) fn variant<T: std::str::FromStr<Err: std::fmt::Display>>(word: &str) -> Result<T> {
    word.parse().map_err(Error::damaged)
}

/// One value of each row, to be bound as an array.
pub(crate) fn column<'r, Row, Value>(rows: &'r [Row], value: impl Fn(&'r Row) -> Value) -> Vec<Value> {
    rows.iter().map(value).collect()
}

pub(crate) fn signed(number: Option<u32>) -> Option<i32> {
    number.map(u32::cast_signed)
}

pub(crate) fn unsigned(number: Option<i32>) -> Option<u32> {
    number.map(i32::cast_unsigned)
}
