//! The envelope that results and checkpoints share: a format, a version and a checksum.

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::digest::digest;
use crate::experiment::Experiment;

/// Raise this when a stored field changes its meaning, and migrate the older formats in [`read`].
const FORMAT: u64 = 1;

/// Why a stored file cannot be used. The caller prefixes the file name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// A later version wrote it.
    #[error("it has format {0}, and this version reads up to format {FORMAT}; upgrade intident")]
    NewerFormat(u64),
    /// It is truncated or modified, or is not a file of this kind.
    #[error("it is damaged, or was not written by intident: {0}")]
    Damaged(String),
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

pub(crate) struct Document<C, P> {
    pub version: String,
    pub experiment: Experiment,
    pub provenance: Option<P>,
    pub cells: Vec<C>,
}

#[derive(Deserialize)]
struct Header {
    format: u64,
}

#[derive(Deserialize)]
struct Parts<'a> {
    version: String,
    checksum: String,
    #[serde(borrow)]
    experiment: &'a RawValue,
    #[serde(borrow)]
    provenance: Option<&'a RawValue>,
    #[serde(borrow)]
    cells: Vec<&'a RawValue>,
}

/// A digest of the parts' text. It ignores white space, which an editor or git may change.
fn compute_checksum(parts: &[&str]) -> String {
    let digest_part = |part: &&str| digest(part.split_ascii_whitespace().collect::<String>());
    digest(parts.par_iter().map(digest_part).collect::<String>())
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every map key is a string")
}

/// One line for each cell, so that a diff of two files is readable.
pub(crate) fn write<C: Serialize + Sync>(
    experiment: &Experiment,
    provenance: Option<&impl Serialize>,
    cells: &[C],
) -> String {
    let (experiment, provenance) = (to_json(experiment), provenance.map(to_json));
    let cells: Vec<_> = cells.par_iter().map(to_json).collect();
    let parts: Vec<_> =
        std::iter::once(&experiment).chain(&provenance).chain(&cells).map(String::as_str).collect();
    format!(
        "{{\"format\":{FORMAT},\"version\":\"{}\",\"checksum\":\"{}\",\n\"experiment\":{experiment},\n{}\"cells\":[\n{}\n]}}\n",
        crate::VERSION,
        compute_checksum(&parts),
        provenance.as_ref().map_or_default(|text| format!("\"provenance\":{text},\n")),
        cells.join(",\n"),
    )
}

pub(crate) fn read<C: DeserializeOwned + Send, P: DeserializeOwned>(
    bytes: &[u8],
) -> Result<Document<C, P>, StoreError> {
    match serde_json::from_slice::<Header>(bytes)?.format {
        FORMAT => {}
        0 => return Err(StoreError::Damaged("there is no format 0".into())),
        newer => return Err(StoreError::NewerFormat(newer)),
    }
    let Parts { version, checksum: recorded, experiment, provenance, cells } =
        serde_json::from_slice(bytes)?;
    let parts = std::iter::once(&experiment).chain(&provenance).chain(&cells);
    let parts: Vec<_> = parts.map(|part| part.get()).collect();
    if compute_checksum(&parts) != recorded && !cfg!(fuzzing) {
        return Err(StoreError::Damaged("its checksum does not match its contents".into()));
    }
    let mut keys: serde_json::Map<_, _> = serde_json::from_str(experiment.get())?;
    // An experiment's file cannot have this key, so `Experiment` does not deserialise it.
    let has_external_estimator = keys.shift_remove("has_external_estimator").is_some();
    let experiment = Experiment { has_external_estimator, ..serde_json::from_value(keys.into())? };
    experiment.validate().map_err(|error| StoreError::Damaged(error.to_string()))?;
    let cell_count = experiment.cells().len();
    if cell_count != cells.len() {
        return Err(StoreError::Damaged(format!(
            "the file has {} cells, but its experiment defines {cell_count}",
            cells.len()
        )));
    }
    Ok(Document {
        version,
        experiment,
        provenance: provenance.map(|part| serde_json::from_str(part.get())).transpose()?,
        cells: cells
            .par_iter()
            .map(|part| serde_json::from_str(part.get()))
            .collect::<Result<_, _>>()?,
    })
}
