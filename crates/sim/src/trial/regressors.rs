//! Sampling of the regressors X.

use fearless_simd::prelude::*;
use intident_engine::kernel::{MatrixView, add_product};
use intident_engine::{LANES, Lanes, vectorized};

use crate::experiment::{Cell, Correlation, Design, Source, TableData};
use crate::random::Stream;

/// The values of a table that fit the L2 cache.
const MAX_CACHED_VALUES: usize = 1 << 16;

/// The linear map by which a Gaussian copula correlates independent normal variates z.
#[derive(Debug)]
enum CorrelationTransform {
    /// `own_weight`·zₖ + `sum_weight`·Σz, the symmetric square root of a common correlation's matrix.
    Common { own_weight: f64, sum_weight: f64 },
    /// A Cholesky factor, in row-major order.
    Matrix(Vec<f64>),
}

/// The source of a cell's true regressors.
#[derive(Debug)]
pub(super) struct RegressorSource {
    /// Each regressor's mean, from which its draws are measured.
    pub origins: Vec<f64>,
    transform: Option<CorrelationTransform>,
}

impl RegressorSource {
    pub fn new(cell: &Cell) -> Self {
        let n = cell.regressors;
        let transform = cell.x.correlation().and_then(|correlation| match *correlation {
            Correlation::Common(common) => {
                let own_weight = (1.0 - common).sqrt();
                let sum_direction_sd = (1.0 + (n - 1) as f64 * common).sqrt();
                Some(CorrelationTransform::Common {
                    own_weight,
                    sum_weight: (sum_direction_sd - own_weight) / n as f64,
                })
            }
            Correlation::Matrix(_) => Some(CorrelationTransform::Matrix(
                correlation.cholesky_factor(n)?.transpose().as_slice().to_vec(),
            )),
        });
        Self { origins: (0..n).map(|k| cell.regressor_mean(k)).collect(), transform }
    }

    /// Fills `out`, in column-major order, with the observations starting at `first_row`.
    pub fn draw(
        &self,
        cell: &Cell,
        stream: &mut Stream,
        first_row: usize,
        out: &mut [Lanes],
        scratch: &mut [Lanes],
    ) {
        let row_count = || out.len() / cell.regressors;
        match (&cell.x.source, &self.transform) {
            (Source::Table(_), _) => {
                let (table, row_count) = (
                    cell.table_data().expect("`Simulation::new` checks that `x.table` is loaded"),
                    row_count(),
                );
                draw_table(table, cell.design, stream, first_row, out, &mut scratch[..row_count]);
            }
            (Source::Iid(marginal), _) if cell.x.is_factorial() => {
                let (levels, row_count) =
                    ([-1.0, 1.0].map(|z| Lanes::splat(marginal.at(z))), row_count());
                for (index, value) in out.iter_mut().enumerate() {
                    *value = levels[((first_row + index % row_count) >> (index / row_count)) & 1];
                }
            }
            (Source::Iid(marginal), None) => marginal.draw(stream, out),
            (Source::PerRegressor(distributions), None) => {
                let columns = out.chunks_exact_mut(row_count());
                distributions
                    .iter()
                    .zip(columns)
                    .for_each(|((marginal, _), column)| marginal.draw(stream, column));
            }
            (_, Some(transform)) => {
                let (normals, row_count) = (&mut scratch[..out.len()], row_count());
                stream.normal(normals, 1.0);
                apply_transform(transform, normals, out, row_count);
                let marginals = (0..cell.regressors).filter_map(|k| cell.x.marginal(k));
                marginals
                    .zip(out.chunks_exact_mut(row_count))
                    .for_each(|(marginal, column)| marginal.transform_normals(column));
            }
        }
        if cell.design == Design::Fixed {
            out.iter_mut().for_each(|value| *value = Lanes::splat(value[0]));
        }
    }
}

fn apply_transform(
    transform: &CorrelationTransform,
    normals: &[Lanes],
    out: &mut [Lanes],
    row_count: usize,
) {
    let n = out.len() / row_count;
    match transform {
        &CorrelationTransform::Common { own_weight, sum_weight } => {
            vectorized!(simd => for row in 0..row_count {
                let mut total = Lanes::ZERO.load(simd);
                for k in 0..n {
                    total += normals[k * row_count + row].load(simd);
                }
                for k in 0..n {
                    out[k * row_count + row] = normals[k * row_count + row].load(simd).mul_add(own_weight, total * sum_weight).into();
                }
            })
        }
        CorrelationTransform::Matrix(factor) => {
            out.fill(Lanes::ZERO);
            add_product(out, MatrixView::new(factor, n, n), MatrixView::new(normals, n, row_count));
        }
    }
}

/// Copies a table's rows in order for a fixed design, and resamples them for a random one.
fn draw_table(
    table: &TableData,
    design: Design,
    stream: &mut Stream,
    first_row: usize,
    out: &mut [Lanes],
    row_indices: &mut [Lanes],
) {
    let (n, row_count) = (table.means.len(), row_indices.len());
    match design {
        Design::Random => stream.uniform(row_indices, 0.0, table.rows() as f64),
        Design::Fixed => row_indices
            .iter_mut()
            .zip(first_row..)
            .for_each(|(row_index, row)| *row_index = Lanes::splat(row as f64)),
    }
    let get_row = |row_index: f64| &table.offsets[row_index as u32 as usize * n..][..n];
    if table.offsets.len() > MAX_CACHED_VALUES {
        // Reading the ends of every row first lets the cache misses overlap.
        for row in row_indices.iter().flat_map(|row_indices| row_indices.0).map(get_row) {
            std::hint::black_box([row[0], row[n - 1]]);
        }
    }
    for (row, row_index) in row_indices.iter().enumerate() {
        let source_rows: [_; LANES] = std::array::from_fn(|lane| get_row(row_index[lane]));
        for k in 0..n {
            out[k * row_count + row] = Lanes::from_fn(|lane| source_rows[lane][k]);
        }
    }
}
