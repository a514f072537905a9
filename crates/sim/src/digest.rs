//! SHA-256 digests, which seed the random streams and identify experiments and files.

use sha2::{Digest, Sha256};

/// SHA-256.
pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

/// The first 128 bits of the SHA-256 hash, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hash(bytes)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The digest of a value's JSON.
pub(crate) fn digest_json(value: &impl serde::Serialize) -> String {
    digest(serde_json::to_vec(value).expect("every map key is a string"))
}
