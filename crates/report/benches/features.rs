//! Times each feature through the library, at a usual size and at ten times that size:
//! `cargo bench -p intident-report`. An argument selects the features whose name contains it.

use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use intident_engine::Bounds;
use intident_report::TrialFormatter;
use intident_sim::analysis::Analysis;
use intident_sim::external::{self, EstimatorError, ExternalEstimator, Reply, Samples};
use intident_sim::gate::{self, Check};
use intident_sim::table::{Table, TableOptions};
use intident_sim::{Experiment, Results, Shard, Simulation, export, merge, plan};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

static NEVER_STOP: AtomicBool = AtomicBool::new(false);

/// Prepares its input at a scale of 1 or 10, and returns the seconds that the feature takes.
type Benchmark = fn(usize) -> f64;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("sweep, by cells", |scale| time_run(&build_sweep(scale))),
    ("results to and from JSON, by cells", |scale| {
        let results = run(&build_sweep(scale));
        measure_seconds(|| Results::from_json(results.to_json().as_bytes()).expect("it is valid"))
    }),
    ("report, by cells", |scale| {
        let results = run(&build_sweep(scale));
        measure_seconds(|| intident_report::render("sweep", &results).expect("it renders"))
    }),
    ("check with a baseline, by cells", |scale| {
        let experiment = parse(&format!("seed = 2; {}", build_sweep(scale)));
        time_check(Check::new("sweep", experiment, Some(run(&build_sweep(scale)))))
    }),
    ("check, by expectations", |scale| {
        let expectation = "; [[expect]]; measure = 'p_converged'; at_least = 0.5";
        let text = format!("{VARIANCE}; trials = 1e4{}", expectation.repeat(2000 * scale));
        measure_seconds(|| time_check(Check::new("expectations", parse(&text), None)))
    }),
    ("external estimator, by trials", |scale| {
        let mut experiment = parse(&format!("{COMPARISON}; trials = {}", 100_000 * scale));
        experiment.attach_estimator(Arc::new(FirstRow)).expect("the study is a comparison");
        measure_seconds(|| experiment.run().expect("the estimator does not fail"))
    }),
    ("export, by trials", |scale| {
        let experiment = parse(COMPARISON);
        let formatter = TrialFormatter::new(&experiment);
        let cells = [(experiment.cells().remove(0), 50_000 * scale as u64)];
        let format = |cell: &_, estimates: &[_]| formatter.format_records(cell, estimates);
        measure_seconds(|| {
            export::export_trials(&cells, &NEVER_STOP, format, |_| true).expect("it has estimates")
        })
    }),
    ("conditional variance, by N", |scale| {
        time_run(&format!(
            "study = 'variance'; variance_reduction = 'conditional'; regressors = 5; observations = {}; trials = 1e5",
            200 * scale
        ))
    }),
    ("splitting, by replicates", |scale| {
        time_run(&format!(
            "study = 'convergence'; variance_reduction = 'splitting'; regressors = 3; observations = 60; trials = {}",
            16 * scale
        ))
    }),
    ("relaxed iterates, by steps", |scale| {
        time_run(&format!(
            "study = 'expectation'; relaxation = 0.5; regressors = 5; observations = 60; trials = 1e4; steps = {:?}",
            Vec::from_iter(0..20 * scale)
        ))
    }),
    ("merge, by shards", |scale| {
        let experiment = parse(&format!("{VARIANCE}; trials = {}", 500_000 * scale));
        let run_shard = |shard: Shard| {
            let simulation = Simulation::new(&experiment, Some(shard)).expect("it is valid");
            simulation.run(&NEVER_STOP, &|| {});
            (shard.file_name(), simulation.checkpoint("benchmark"))
        };
        let shards = Shard::all(20 * scale as u32).map(run_shard).collect();
        measure_seconds(|| merge(shards).expect("the shards are complete").results())
    }),
    ("table, by rows", |scale| {
        let text = build_csv(scale);
        measure_seconds(|| parse_table(&text))
    }),
    ("fit, by rows", |scale| {
        let table = parse_table(&build_csv(scale));
        measure_seconds(|| fit(&table))
    }),
    ("fit's report, by rows", |scale| {
        let analysis = fit(&parse_table(&build_csv(scale)));
        measure_seconds(|| intident_report::fit("table", &analysis).expect("it renders"))
    }),
    ("plan for a standard error, by N", |scale| {
        time_plan(VARIANCE, 0.99, Some(0.1 / (scale as f64).sqrt()))
    }),
    ("plan by splitting, by 1/(1 − P)", |scale| {
        time_plan(VARIANCE, 1.0 - 1e-8 / scale as f64, None)
    }),
    ("plan on a table, by rows", |scale| {
        let file = tempfile::NamedTempFile::new().expect("the temporary directory is writable");
        std::fs::write(&file, build_csv(scale)).expect("the file is writable");
        let x = format!("x = {{ table = {:?}, response = 'y' }}", file.path());
        time_plan(&format!("study = 'variance'; given = 'identified'; {x}"), 0.99, Some(0.5))
    }),
];

const VARIANCE: &str = "study = 'variance'; regressors = 3; observations = 100";
const COMPARISON: &str = "study = 'comparison'; regressors = 3; observations = 100";
const TABLE_REGRESSORS: usize = 10;

/// Returns each trial's first observation as its estimate, so that only the harness is timed.
struct FirstRow;

impl ExternalEstimator for FirstRow {
    fn estimate(
        &self,
        request: &external::Request,
        samples: Samples,
    ) -> Result<Reply, EstimatorError> {
        let values = samples.into_vec();
        let trials = values.chunks(request.values_per_trial());
        Ok(Reply {
            estimates: trials.map(|rows| Some(rows[..4].to_vec())).collect(),
            std_errors: None,
        })
    }
}

fn measure_seconds<T>(operation: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(operation());
    start.elapsed().as_secs_f64()
}

/// Parses an experiment whose lines are separated by semicolons.
fn parse(text: &str) -> Experiment {
    Experiment::parse(&text.replace("; ", "\n")).expect("the experiment is valid")
}

fn run(text: &str) -> Results {
    parse(text).run().expect("the experiment is valid")
}

fn time_run(text: &str) -> f64 {
    measure_seconds(|| run(text))
}

fn time_check(check: Result<Check, gate::CheckError>) -> f64 {
    let mut check = check.expect("the check is valid");
    measure_seconds(|| {
        let run = |simulation: &Simulation| _ = simulation.run(&NEVER_STOP, &|| {});
        check.simulate(false, run).expect("the experiment is valid");
        gate::evaluate(&[check], gate::DEFAULT_FAMILYWISE_ALPHA)
    })
}

fn time_plan(text: &str, probability: f64, std_error: Option<f64>) -> f64 {
    let (experiment, request) =
        (parse(text), plan::Request { probability, trials: None, std_error });
    measure_seconds(|| plan::plan(&experiment, &request).expect("the request is valid"))
}

fn build_sweep(scale: usize) -> String {
    format!(
        "study = 'variance'; regressors = 3; observations = [50, 100, 200, 400]; trials = 2000; \
        noise = {{ distribution = 'student_t', df = {:?} }}; \
        [[plot]]; measure = 'variance'; x_axis = 'noise.df'",
        Vec::from_iter(5..5 + 8 * scale)
    )
}

fn build_csv(scale: usize) -> String {
    let mut rng = Pcg64::seed_from_u64(1);
    let mut text = String::from_iter((0..TABLE_REGRESSORS).map(|k| format!("x{k},"))) + "y\n";
    for _ in 0..30_000 * scale {
        let fields = [(); TABLE_REGRESSORS + 1].map(|()| format!("{:.6}", rng.random::<f64>()));
        text += &(fields.join(",") + "\n");
    }
    text
}

fn parse_table(text: &str) -> Table {
    let options = TableOptions { response: Some("y"), ..TableOptions::default() };
    Table::parse(text.as_bytes(), &options).expect("the table is valid")
}

fn fit(table: &Table) -> Analysis {
    Analysis::new(table, 1.0, &[Bounds::Sample; TABLE_REGRESSORS]).expect("it is identified")
}

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    println!("| Feature | Seconds | At ten times the size | Ratio |\n|---|---|---|---|");
    for (name, benchmark) in BENCHMARKS {
        if filter.as_ref().is_none_or(|filter| name.contains(filter)) {
            let [usual, large] = [1, 10].map(benchmark);
            println!("| {name} | {usual:.3} | {large:.3} | {:.1} |", large / usual);
        }
    }
}
