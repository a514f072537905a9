//! Fuzzes the parser that the environment variable `PARSER` names. `scripts/fuzz.sh` runs it.

#![no_main]

use std::sync::LazyLock;

use intident_engine::Bounds;
use intident_sim::analysis::Analysis;
use intident_sim::external::Reply;
use intident_sim::table::{Table, TableOptions};
use intident_sim::{Checkpoint, Experiment, Results};

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").unwrap_or_default());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match PARSER.as_str() {
    "experiment" => fuzz_experiment(bytes),
    "table" => fuzz_table(bytes),
    "reply" => _ = Reply::parse(bytes).map_err(|error| error.to_string()),
    _ => fuzz_results(bytes),
});

/// Parses an experiment. A small one is also run, and its results must round-trip through JSON.
fn fuzz_experiment(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    // `x.table`, which an escape sequence can also spell, would read an arbitrary file.
    if text.contains("table") || text.contains('\\') {
        return;
    }
    let Ok(mut experiment) = Experiment::parse(&text) else { return };
    let cells = experiment.cells();
    if cells.len() <= 4 && cells.iter().all(|cell| cell.regressors <= 6 && cell.observations <= 100)
    {
        experiment.set_trials(9);
        let results = experiment.run().expect("a validated experiment runs");
        Results::from_json(results.to_json().as_bytes()).expect("serialised results parse");
    }
}

fn fuzz_table(bytes: &[u8]) {
    for response in [None, Some("y")] {
        if let Ok(table) =
            Table::parse(bytes, &TableOptions { response, ..TableOptions::default() })
            && table.names.len() <= 8
        {
            let bounds = vec![Bounds::Sample; table.names.len() - 1];
            _ = Analysis::new(&table, 1.0, &bounds)
                .and_then(|analysis| analysis.with_relaxation(0.5))
                .map(|analysis| analysis.format_best_relaxation());
        }
    }
}

/// Under `cfg(fuzzing)` the checksum is not compared, so mutated files reach the parser.
fn fuzz_results(bytes: &[u8]) {
    let checkpoint = Checkpoint::from_json(bytes).map(|checkpoint| checkpoint.results());
    for results in [Results::from_json(bytes), checkpoint].into_iter().flatten() {
        results.warnings();
        for row in results.cells.iter().flat_map(|result| &result.rows) {
            row.figure.interval();
        }
    }
}
