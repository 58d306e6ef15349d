//! Varints, and compressed runs of bytes. What reads returns None where the bytes are damaged.
//!
//! A packed run is its size as a varint, then a zstd frame, or the bytes themselves if that is no
//! shorter.

use std::borrow::Cow;
use std::cell::RefCell;

use integer_encoding::VarInt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::{Compressor, Decompressor};

/// Indexing is bound by CPU, and higher levels save little.
const LEVEL: i32 = 1;

/// No frame unpacks to more than this many times its size, so a damaged size is never allocated.
const HIGHEST_RATIO: usize = 1 << 16;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> =
        RefCell::new(Compressor::new(LEVEL).expect("the level is valid"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub fn pack(bytes: &[u8]) -> Vec<u8> {
    pack_within(bytes, bytes.len())
}

/// Leaves the bytes as they are, unless their frame is shorter than `size`, which is at most theirs.
pub fn pack_within(bytes: &[u8], size: usize) -> Vec<u8> {
    let frame =
        (bytes.len() > 48).then(|| COMPRESSOR.with_borrow_mut(|it| it.compress(bytes).ok()));
    let frame = frame.flatten().filter(|frame| frame.len() < size);
    let mut packed = Vec::new();
    put(&mut packed, bytes.len());
    packed.extend_from_slice(frame.as_deref().unwrap_or(bytes));
    packed
}

pub fn unpack(packed: &[u8]) -> Option<Cow<'_, [u8]>> {
    let mut rest = packed;
    if take::<usize>(&mut rest)? == rest.len() {
        return Some(Cow::Borrowed(rest));
    }
    let mut bytes = Vec::new();
    unpack_onto(packed, &mut bytes)?;
    Some(Cow::Owned(bytes))
}

pub fn unpack_onto(mut packed: &[u8], bytes: &mut Vec<u8>) -> Option<()> {
    let size = take::<usize>(&mut packed).filter(|size| size / HIGHEST_RATIO <= packed.len())?;
    if size == packed.len() {
        bytes.extend_from_slice(packed);
        return Some(());
    }
    bytes.reserve(size);
    let start = bytes.len() as u64;
    let mut end = std::io::Cursor::new(bytes);
    end.set_position(start);
    let written = DECOMPRESSOR.with_borrow_mut(|it| it.decompress_to_buffer(packed, &mut end));
    (written.ok()? == size).then_some(())
}

pub fn serialise(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    postcard::to_stdvec(value).expect("stored values are plain data")
}

pub fn pack_value(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    pack(&serialise(value))
}

pub fn unpack_value<T: DeserializeOwned>(packed: &[u8]) -> Option<T> {
    postcard::from_bytes(&unpack(packed)?).ok()
}

#[inline]
pub fn put(bytes: &mut Vec<u8>, value: usize) {
    if value < 0x80 {
        return bytes.push(value as u8);
    }
    let mut buffer = [0; 10];
    let length = value.encode_var(&mut buffer);
    bytes.extend_from_slice(&buffer[..length]);
}

#[inline]
pub fn take<T: VarInt + From<u8>>(bytes: &mut &[u8]) -> Option<T> {
    let (value, length) = match **bytes {
        [byte @ 0..0x80, ..] => (byte.into(), 1),
        _ => T::decode_var(bytes)?,
    };
    *bytes = &bytes[length..];
    Some(value)
}

/// Appends bytes after their length.
#[inline]
pub fn put_run(bytes: &mut Vec<u8>, run: &[u8]) {
    put(bytes, run.len());
    bytes.extend_from_slice(run);
}

#[inline]
pub fn take_run<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length: usize = take(bytes)?;
    bytes.split_off(..length)
}
