//! Reads and decodes the input, and enforces `MAX_INPUT_BYTES`.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::{TableError, format_excerpt};
use crate::limits::MAX_INPUT_BYTES;
use crate::options::TableOptions;

/// Reads the file at `path`, or standard input if `path` is `-`.
///
/// # Errors
///
/// Returns [`TableError::Io`] if the input cannot be opened or read, and
/// [`TableError::InputTooLarge`] as soon as its size is known to be 4 GiB or more.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, TableError> {
    if path == Path::new("-") {
        return read_with_size_limit(io::stdin().lock(), 0);
    }
    let file = File::open(path)?;
    read_with_size_limit(&file, file.metadata()?.len())
}

fn read_with_size_limit(source: impl Read, expected_size: u64) -> Result<Vec<u8>, TableError> {
    check_size(expected_size)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected_size as usize).map_err(io::Error::from)?;
    source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64)?;
    Ok(bytes)
}

fn check_size(byte_count: u64) -> Result<(), TableError> {
    if byte_count > MAX_INPUT_BYTES {
        return Err(TableError::InputTooLarge);
    }
    Ok(())
}

/// Decodes `bytes` in the encoding that a byte-order mark specifies, or else `options.encoding`.
pub(crate) fn decode_text<'a>(
    bytes: &'a [u8],
    options: &TableOptions,
) -> Result<Cow<'a, str>, TableError> {
    check_size(bytes.len() as u64)?;
    let label = options.encoding.unwrap_or("utf-8");
    let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| TableError::UnknownEncoding { label: format_excerpt(label) })?;
    let (text, encoding, has_errors) = encoding.decode(bytes);
    if text.bytes().take(1024).any(|byte| byte == 0) {
        return Err(TableError::BinaryInput);
    }
    if has_errors && !options.is_trusted {
        return Err(TableError::InvalidEncoding { encoding: encoding.name() });
    }
    Ok(text)
}
