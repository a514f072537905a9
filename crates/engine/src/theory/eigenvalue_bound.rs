//! The paper's bound on the eigenvalues of ε.

/// ln K, where K = n(n−1)ⁿ⁻¹.
pub(super) fn log_k(n: f64) -> f64 {
    n.ln() + (n - 1.0) * (n - 1.0).max(1.0).ln()
}

/// w = S − (Sⁿ − K·d²)^(1/n), from S = Σεᵢⱼ² and ln|d|, where d = det ε.
///
/// The paper claims max|λ|² ≤ w. The valid bounds are w ≤ min|λ|² and, for n ≥ 2, max|λ|² ≤ S − w.
///
/// ```
/// // diag(2, 0.1) has ρ² = 4.
/// let w = intident_engine::theory::bound_w(2, 4.01, 0.2_f64.ln());
/// assert!((w - 0.01).abs() < 1e-4);
/// ```
pub fn bound_w(regressor_count: usize, sum_of_squares: f64, log_determinant: f64) -> f64 {
    if sum_of_squares == 0.0 {
        return 0.0;
    }
    let n = regressor_count as f64;
    // K·d²/Sⁿ is often far below the rounding error of 1.
    let ratio = (log_k(n) + 2.0 * log_determinant - n * sum_of_squares.ln()).exp().min(1.0);
    -sum_of_squares * ((-ratio).ln_1p() / n).exp_m1()
}
