//! Kernel tests on matrices that random samples rarely produce.

use nalgebra::{DMatrix, DVector};

use super::*;
use crate::chunk::{Chunk, MIN_GROUPS_FOR_LOOKUP, MembershipMask};
use crate::lanes::{Lanes, Mask, extract_lane_matrix};

/// An `n`×`n` matrix whose large entries lie on a diagonal shifted by the lane index. The main
/// diagonal is near zero in most lanes, so elimination without pivoting is unstable.
fn shifted_diagonal_matrix(n: usize) -> Vec<Lanes> {
    let entry = |row: usize, column: usize, lane: usize| match (row + lane) % n == column {
        true => 3.0 + row as f64,
        false if row == column => 1e-14 * (lane % 2) as f64,
        false => 1e-3 * ((7 * row + column * column + lane) as f64).sin(),
    };
    (0..n * n).map(|index| Lanes::from_fn(|lane| entry(index / n, index % n, lane))).collect()
}

#[test]
fn lu_pivots_past_near_zero_diagonal_entries() {
    for n in [2, 3, 4, 5, 9, 14] {
        let (mut lu, matrix) = (Lu::new(n), shifted_diagonal_matrix(n));
        lu.matrix.clone_from(&matrix);
        assert_eq!(lu.factor(), Mask::ALL);
        let (mut inverse, mut solution) = (Lanes::zeros(n * n), vec![Lanes::splat(1.0); n]);
        lu.invert(&mut inverse);
        lu.solve(&mut solution);
        let (sign, logarithm) = lu.log_determinant();
        for lane in Mask::ALL.lanes() {
            let matrix = extract_lane_matrix(&matrix, n, lane);
            let identity = &matrix * extract_lane_matrix(&inverse, n, lane);
            assert!((identity - DMatrix::identity(n, n)).amax() < 1e-14, "n={n}, lane {lane}");
            let rhs = &matrix * DVector::from_fn(n, |k, _| solution[k][lane]);
            assert!(rhs.add_scalar(-1.0).amax() < 1e-14, "n={n}, lane {lane}");
            assert!(
                (sign[lane] * logarithm[lane].exp() / matrix.determinant() - 1.0).abs() < 1e-12
            );
        }
    }
}

#[test]
fn add_product_accumulates_into_the_output() {
    // The larger size is multiplied in blocks.
    for n in [9, 101] {
        let right = shifted_diagonal_matrix(n);
        let left = DMatrix::from_fn(n, n, |row, column| (2 * row + column) as f64);
        let mut sum = right.clone();
        add_product(
            &mut sum,
            MatrixView::new(left.transpose().as_slice(), n, n),
            MatrixView::new(&right, n, n),
        );
        for lane in Mask::ALL.lanes() {
            let right = extract_lane_matrix(&right, n, lane);
            assert!(
                (extract_lane_matrix(&sum, n, lane) - &right - &left * &right).amax()
                    < 1e-14 * (n * n) as f64
            );
        }
    }
}

/// The values are integers, so both kernels must be exact.
#[test]
fn masked_column_sums_are_exact_for_every_row_count() {
    let hash = |index: usize| {
        (index as u64 + 1)
            .wrapping_mul(0x9E37_79B9_7F4A_7C15)
            .rotate_left(29)
            .wrapping_mul(0xBF58_476D_1CE4_E5B9)
    };
    for (group_count, column_count) in [(5, 6), (MIN_GROUPS_FOR_LOOKUP, 20), (27, 27), (37, 38)] {
        let mut sums = MaskedColumnSums::new(group_count, column_count);
        for row_count in (1..=Chunk::MAX_ROWS).rev() {
            // A value left from an earlier chunk is so large that it would cause rounding.
            let scale = 2_f64.powi(15 * row_count as i32);
            let values: Vec<_> = (0..row_count * column_count)
                .map(|index| Lanes::from_fn(|lane| (hash(8 * index + lane) >> 18) as f64 * scale))
                .collect();
            let chunk = Chunk::new(&values, row_count, column_count);
            let masks: Vec<_> = (0..group_count)
                .map(|group| {
                    let bits =
                        |lane| [0, u64::MAX, hash(row_count * (8 * group + lane))][group.min(2)];
                    MembershipMask(std::array::from_fn(|lane| bits(lane) >> (64 - row_count)))
                })
                .collect();
            sums.clear();
            sums.add_chunk(&masks, chunk);
            sums.flush();
            for (index, sum) in sums.sums.iter().enumerate() {
                let (mask, column) =
                    (masks[index / column_count], chunk.column(index % column_count));
                let expected = Lanes::from_fn(|lane| {
                    let rows = (0..row_count).filter(|row| mask.0[lane] >> row & 1 == 1);
                    rows.map(|row| column[row][lane]).sum()
                });
                assert_eq!(*sum, expected, "{group_count} groups, {row_count} rows, entry {index}");
            }
        }
    }
}
