//! Runs an experiment from Rust and asserts a statistical property, as a test of your own would.
//!
//! `cargo run --release -p intident-sim --example assert_a_property`

use intident_sim::{Experiment, ExperimentError, Term};

/// The maximum probability that the confidence interval excludes the true value.
const ALPHA: f64 = 1e-6;

fn main() -> Result<(), ExperimentError> {
    let experiment = Experiment::parse(
        r#"
        study = "convergence"
        regressors = 5
        observations = 30
        trials = 200_000
        "#,
    )?;
    let results = experiment.run()?;
    let row = results.cells[0].row("p_converged", Term::All).expect("every study measures this");

    // Assert on the whole interval, so that too few trials cannot make the test pass.
    let interval = row.figure.safe_interval(ALPHA, 1.0);
    assert!(interval.lower > 0.95, "P(convergence) lies in {interval}");
    println!("With 5 regressors and 30 observations, P(convergence) lies in {interval}.");
    Ok(())
}

#[test]
fn convergence_probability_exceeds_95_percent() -> Result<(), ExperimentError> {
    main()
}
