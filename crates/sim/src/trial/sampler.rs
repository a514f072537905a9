//! The observations of a batch of trials, a chunk at a time.

use std::sync::Arc;

use intident_engine::kernel::{MatrixView, add_product};
use intident_engine::{Chunk, Cuts, Lanes, vectorized};

use super::Response;
use super::cuts::CutFinder;
use super::noise::NoiseSampler;
use super::regressors::RegressorSource;
use crate::experiment::{Cell, Design};
use crate::random::{SeedKey, Stream, StreamKind};

/// Sample bounds require two passes. A sample of up to this many vectors is cached; a larger one is
/// redrawn from the same streams, so that memory does not grow with N.
const MAX_CACHED_VECTORS: usize = 1 << 17;

/// Draws a cell's samples.
pub(super) struct Sampler {
    cell: Cell,
    source: Arc<RegressorSource>,
    seed_key: SeedKey,
    /// The initial stream state of a fixed design.
    design_stream: Option<Stream>,
    x_stream: Stream,
    noise_stream: Stream,
    error_stream: Stream,
    noise: NoiseSampler,
    x_error: Option<NoiseSampler>,
    pub response: Response,
    pub cut_finder: CutFinder,
    pub chunk_rows: usize,
    column_count: usize,
    /// Whether `values` holds the whole sample, and not just one chunk.
    is_cached: bool,
    values: Vec<Lanes>,
    scratch: Vec<Lanes>,
    errors: Vec<Lanes>,
    /// −B, which converts errors in x into errors in the response.
    negated_slopes: Vec<f64>,
}

impl Sampler {
    pub fn new(cell: &Cell, source: Arc<RegressorSource>, response: Response) -> Self {
        let n = cell.regressors;
        let cut_finder = CutFinder::new(cell, &source.origins);
        let (chunk_rows, column_count) =
            (Chunk::optimal_row_count(n), n + usize::from(response != Response::None));
        let is_cached =
            cut_finder.needs_ranges() && cell.observations * column_count <= MAX_CACHED_VECTORS;
        let seed_key = SeedKey::new(cell.seed, &cell.seed_key());
        let design_key = SeedKey::new(
            cell.design_seed,
            &format!("design {n} {} {}", cell.observations, cell.x.design_key()),
        );
        let x_error = (!cell.x_error.is_none()).then(|| NoiseSampler::new(cell, &cell.x_error, n));
        Self {
            design_stream: (cell.design == Design::Fixed)
                .then(|| design_key.stream(0, StreamKind::Regressors)),
            x_stream: seed_key.stream(0, StreamKind::Regressors),
            noise_stream: seed_key.stream(0, StreamKind::Noise),
            error_stream: seed_key.stream(0, StreamKind::RegressorError),
            noise: NoiseSampler::new(cell, &cell.noise, 1),
            values: Lanes::zeros(
                column_count * if is_cached { cell.observations } else { chunk_rows },
            ),
            scratch: Lanes::zeros(chunk_rows * n),
            errors: Lanes::zeros(if x_error.is_some() { chunk_rows * n } else { 0 }),
            negated_slopes: cell.true_coefficients[1..].iter().map(|slope| -slope).collect(),
            cell: cell.clone(),
            x_error,
            source,
            seed_key,
            response,
            cut_finder,
            chunk_rows,
            column_count,
            is_cached,
        }
    }

    /// Resets the streams to the start of `block`.
    pub fn seek_block(&mut self, block: u64) {
        self.x_stream = self.seed_key.stream(block, StreamKind::Regressors);
        self.noise_stream = self.seed_key.stream(block, StreamKind::Noise);
        self.error_stream = self.seed_key.stream(block, StreamKind::RegressorError);
    }

    /// The true coefficients of the response. F is measured from its value at the regressors' origins.
    pub fn true_coefficients(&self) -> Vec<Lanes> {
        let slopes = &self.cell.true_coefficients[1..];
        let intercept: f64 =
            slopes.iter().zip(&self.source.origins).map(|(slope, origin)| -slope * origin).sum();
        let scale = f64::from(self.response == Response::SignalAndNoise);
        std::iter::once(&intercept).chain(slopes).map(|term| Lanes::splat(term * scale)).collect()
    }

    /// Draws the next eight samples, and passes their chunks in order to `on_chunk`, which returns
    /// false to cancel. Returns whether every chunk was passed.
    pub fn draw(&mut self, mut on_chunk: impl FnMut(Chunk, &[Cuts]) -> bool) -> bool {
        if let Some(stream) = &self.design_stream {
            self.x_stream = stream.clone();
        }
        if self.cut_finder.needs_ranges() {
            self.find_bounds();
        }
        let mut first_row = 0;
        while first_row < self.cell.observations {
            let (start, row_count) = self.get_chunk_range(first_row);
            if !self.is_cached {
                self.draw_chunk(first_row, self.response);
            }
            if !on_chunk(
                Chunk::new(&self.values[start..], row_count, self.column_count),
                &self.cut_finder.cuts,
            ) {
                return false;
            }
            first_row += row_count;
        }
        true
    }

    /// The offset in `values` and the row count of the chunk that starts at `first_row`.
    fn get_chunk_range(&self, first_row: usize) -> (usize, usize) {
        (
            if self.is_cached { first_row * self.column_count } else { 0 },
            self.chunk_rows.min(self.cell.observations - first_row),
        )
    }

    /// Draws the samples to find their ranges. Unless they are cached, the streams are restored.
    fn find_bounds(&mut self) {
        let saved_streams =
            (!self.is_cached).then(|| [self.x_stream.clone(), self.error_stream.clone()]);
        self.cut_finder.clear_ranges();
        for first_row in (0..self.cell.observations).step_by(self.chunk_rows) {
            let (start, row_count) = self.get_chunk_range(first_row);
            self.draw_chunk(first_row, if self.is_cached { self.response } else { Response::None });
            self.cut_finder.extend_ranges(Chunk::new(
                &self.values[start..],
                row_count,
                self.column_count,
            ));
        }
        self.cut_finder.update_cuts();
        if let Some(streams) = saved_streams {
            [self.x_stream, self.error_stream] = streams;
        }
    }

    fn draw_chunk(&mut self, first_row: usize, response: Response) {
        let (n, (start, row_count)) = (self.cell.regressors, self.get_chunk_range(first_row));
        let (x, response_values) = self.values[start..].split_at_mut(n * row_count);
        self.source.draw(&self.cell, &mut self.x_stream, first_row, x, &mut self.scratch);
        if response != Response::None {
            self.noise.draw(
                &mut self.noise_stream,
                first_row == 0,
                x,
                &mut response_values[..row_count],
                &mut self.scratch,
            );
        }
        if response == Response::SignalAndNoise {
            add_product(
                response_values,
                MatrixView::new(&self.cell.true_coefficients[1..], 1, n),
                MatrixView::new(x, n, row_count),
            );
        }
        if let Some(x_error) = &mut self.x_error {
            let errors = &mut self.errors[..n * row_count];
            x_error.draw(&mut self.error_stream, first_row == 0, x, errors, &mut self.scratch);
            vectorized!(simd => for (x, error) in x.iter_mut().zip(&*errors) {
                *x = (x.load(simd) + error.load(simd)).into();
            });
            if response == Response::NoiseOnly {
                add_product(
                    response_values,
                    MatrixView::new(&self.negated_slopes, 1, n),
                    MatrixView::new(errors, n, row_count),
                );
            }
        }
    }

    /// Draws the noise alone for one chunk of a fixed design, and adds `signal`, if not empty.
    pub fn draw_response(&mut self, first_row: usize, signal: &[f64]) -> &[Lanes] {
        let (_, row_count) = self.get_chunk_range(first_row);
        let out = &mut self.values[..row_count];
        self.noise.draw(&mut self.noise_stream, first_row == 0, &[], out, &mut self.scratch);
        if let Some(signal) = signal.get(first_row..first_row + row_count) {
            vectorized!(simd => for (value, &signal) in out.iter_mut().zip(signal) {
                *value = (value.load(simd) + signal).into();
            });
        }
        out
    }
}
