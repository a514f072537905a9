//! Section 3: how many pairs of entries of ε share no index.

use super::prelude::*;

pub(super) const CLAIM: Claim = Claim {
    id: "independent_pairs",
    title: "For large n, independent pairs of entries of ε outnumber the rest n/4 to 1",
    short_name: "the ratio of independent pairs",
    topic: Topic::SampleSize,
    location: "Section 3",
    formula: r"\frac{\text{independent pairs}}{\text{dependent pairs}} \approx \frac{n}{4}",
    reading: "The paper calls two entries independent if they share no index. We count those pairs, \
        and do not test their independence.",

    discussion: "The pairs are enumerated. We take the printed count for a misprint, because the ratio \
        that the authors derive from it is that of the true count.",
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let create_cases = |formula: fn(f64) -> f64| {
        (2..=8)
            .map(|n| (format!("pairs at n={n}"), count_independent_pairs(n), formula(n as f64)))
            .collect()
    };
    let (n, independent_count) = (60.0_f64, count_independent_pairs(60));
    let ratio = independent_count / (n * n * (n * n - 1.0) / 2.0 - independent_count);
    builder.compare_exact_values(
        UnderConditions,
        "Independent over dependent pairs",
        vec![("ratio at n=60".into(), ratio, n / 4.0)],
        Percent(5.0),
    );
    builder.compare_exact_values(
        Misprint,
        "The printed count, n = 2 to 8",
        create_cases(|n| n * (n * n - 1.0) / 2.0 + 2.0 * n.powi(3) + n * n + n),
        Absolute(0.5),
    );
    builder.compare_exact_values(
        UnderConditions,
        "The count in the errata, n = 2 to 8",
        create_cases(|n| n * (n - 1.0) * (n * n - 3.0 * n + 3.0) / 2.0),
        Absolute(0.5),
    );
}

/// The number of pairs of entries of an n×n matrix that have no index in common.
fn count_independent_pairs(n: usize) -> f64 {
    let entries: Vec<_> = (0..n * n).map(|entry| (entry / n, entry % n)).collect();
    let count_disjoint_predecessors = |(index, &(i, j)): (usize, &(usize, usize))| {
        entries[..index].iter().filter(|&&(k, l)| i != k && j != l && i != l && j != k).count()
    };
    entries.iter().enumerate().map(count_disjoint_predecessors).sum::<usize>() as f64
}
