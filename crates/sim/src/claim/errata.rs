//! The paper's misprints. Each claim is tested with them corrected.

/// A misprint.
#[derive(Debug)]
pub struct Erratum {
    /// Where the paper has it.
    pub location: &'static str,
    /// The printed text.
    pub printed: &'static str,
    /// The text that the claims assume.
    pub reading: &'static str,
}

/// The misprints that affect a claim, in the paper's order.
pub const ERRATA: &[Erratum] = &[
    Erratum {
        location: "Equation (6)",
        printed: "εᵢₖ, with the groups formed by regressor k",
        reading: "εₖᵢ: the row is the regressor that forms the groups",
    },
    Erratum {
        location: "Equations (11) and (13)",
        printed: "η",
        reading: "the vector of its group contrasts, W·η, as in (9)",
    },
    Erratum {
        location: "Before (14)", printed: "N₁ − N₂ = N/2", reading: "N₁ = N₂ = N/2"
    },
    Erratum {
        location: "Section 2, the diagonal of G",
        printed: "the letter r in the denominator, and mixed indices",
        reading: "(1/N₁ + 1/N₂)/τ², all of one regressor",
    },
    Erratum {
        location: "Section 3, the first formula for w",
        printed: "S − (Sⁿ − n·d²)(n−1)ⁿ⁻¹",
        reading: "S − (Sⁿ − K·d²)^(1/n), as in (17)",
    },
    Erratum {
        location: "Section 3, the count of independent pairs",
        printed: "n(n²−1)/2 + 2n³ + n² + n",
        reading: "n(n−1)(n²−3n+3)/2, which gives the authors’ ratio n/4",
    },
    Erratum {
        location: "Equations (16) and (18)",
        printed: "4σₓ²/τ², without N",
        reading: "v = 4σₓ²/(τ²N), as before (15)",
    },
    Erratum {
        location: "Equations (15), (16) and (18)",
        printed: "the constants and exponents, which are inconsistent",
        reading: "those that follow from the distributions of S and d stated in the text",
    },
];
