//! Results are byte-identical for any partition of the trials into threads, shards and restarts.

use std::assert_matches;
use std::sync::atomic::{AtomicBool, Ordering};

use intident_sim::experiment::Study;
use intident_sim::{Checkpoint, Experiment, Results, Shard, Simulation, StoreError, merge};

use crate::{B1, get_row, get_value, parse_experiment, run_experiment};

const GRID: &str = "regressors = 3; observations = [9, 200]";
const VARIANCE: &str = "study = 'variance'; regressors = 3; observations = [60, 200]";

/// Each experiment has several blocks in each cell, of which the last is partial.
fn create_experiment_per_study() -> impl Iterator<Item = Experiment> {
    Study::ALL.iter().map(|study| {
        parse_experiment(&format!(
            "study = '{}'; {GRID}; trials = 35_003; design = ['random', 'fixed']",
            study.name()
        ))
    })
}

fn run_on_threads<T: Send>(threads: usize, operation: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(operation)
}

/// Serialises the checkpoint of `simulation`, and parses it again.
fn round_trip_checkpoint(simulation: &Simulation) -> Checkpoint {
    Checkpoint::from_json(simulation.checkpoint("test").to_json().as_bytes()).unwrap()
}

fn run_to_checkpoint(experiment: &Experiment, shard: Option<Shard>) -> Checkpoint {
    let simulation = Simulation::new(experiment, shard).unwrap();
    assert!(simulation.run(&AtomicBool::new(false), &|| {}));
    round_trip_checkpoint(&simulation)
}

fn run_shards(experiment: &Experiment, count: u32) -> Vec<(String, Checkpoint)> {
    Shard::all(count)
        .map(|shard| (shard.file_name(), run_to_checkpoint(experiment, Some(shard))))
        .collect()
}

/// Resumes `experiment` from `checkpoint`, and compares the results with those of a fresh run.
#[track_caller]
fn assert_resume_matches_fresh_run(experiment: &Experiment, checkpoint: Checkpoint) -> u64 {
    let simulation = Simulation::new(experiment, None).unwrap();
    let reused = simulation.resume_from([(String::new(), checkpoint)]);
    assert!(simulation.run(&AtomicBool::new(false), &|| {}));
    assert!(simulation.results().to_json() == experiment.run().unwrap().to_json());
    reused.trial_count
}

#[test]
fn results_are_independent_of_threads_shards_and_serialisation() {
    for experiment in create_experiment_per_study() {
        let study = experiment.study.name();
        let results = run_on_threads(1, || experiment.run().unwrap());
        let json = results.to_json();
        for threads in [2, 5] {
            assert!(
                run_on_threads(threads, || experiment.run().unwrap().to_json()) == json,
                "{study}"
            );
        }
        let shards = run_shards(&experiment, 4);
        for order in [[0, 1, 2, 3], [3, 2, 1, 0], [2, 0, 3, 1]] {
            let merged = merge(order.map(|index| shards[index].clone()).into()).unwrap();
            assert!(merged.results().to_json() == json, "{study}, {order:?}");
        }
        let read = Results::from_json(json.as_bytes()).unwrap();
        assert!(read.to_json() == json, "{study}");
        assert_eq!(read.cells.len(), 4);
        for (read, written) in read.cells.iter().zip(&results.cells) {
            assert!(format!("{:?}", read.rows) == format!("{:?}", written.rows), "{study}");
        }
    }
}

#[test]
fn more_trials_or_a_larger_grid_reuse_the_checkpoint() {
    for mut experiment in create_experiment_per_study() {
        let checkpoint = run_to_checkpoint(&experiment, None);
        experiment.set_trials(50_001);
        assert!(assert_resume_matches_fresh_run(&experiment, checkpoint) >= 4 * 32_768);
    }
    let checkpoint =
        run_to_checkpoint(&parse_experiment(&format!("{VARIANCE}; trials = 32_768")), None);
    let larger_grid = parse_experiment(&format!("{VARIANCE}; trials = 32_768; t = [2, 1]"));
    assert_eq!(assert_resume_matches_fresh_run(&larger_grid, checkpoint.clone()), 65_536);
    assert_resume_matches_fresh_run(
        &parse_experiment(&format!("{VARIANCE}; trials = 20_000")),
        checkpoint.clone(),
    );
    let mut reseeded = larger_grid;
    reseeded.seed += 1;
    assert_eq!(assert_resume_matches_fresh_run(&reseeded, checkpoint), 0);
}

#[test]
fn shards_reuse_every_full_block_when_the_experiment_is_extended() {
    let original = parse_experiment(&format!("{VARIANCE}; trials = 327_680"));
    let extended = parse_experiment(&format!("{VARIANCE}; trials = 500_001; t = [2, 1]"));
    let (mut reused_count, mut extended_shards) = (0, Vec::new());
    for (name, checkpoint) in run_shards(&original, 8) {
        let simulation = Simulation::new(&extended, checkpoint.shard()).unwrap();
        reused_count += simulation.resume_from([(name.clone(), checkpoint.clone())]).trial_count;
        assert!(simulation.run(&AtomicBool::new(false), &|| {}));
        let extended_shard = round_trip_checkpoint(&simulation);
        assert!(extended_shard.contains(&checkpoint) && !checkpoint.contains(&extended_shard));
        extended_shards.push((name, extended_shard));
    }
    assert_eq!(reused_count, 2 * 327_680);
    assert!(
        merge(extended_shards).unwrap().results().to_json() == extended.run().unwrap().to_json()
    );
}

#[test]
fn resume_selects_the_largest_reusable_checkpoint_or_shard_set() {
    let with_trials = |trials| parse_experiment(&format!("{VARIANCE}; trials = {trials}"));
    let mut checkpoints = run_shards(&with_trials(98_304), 3);
    for trials in [65_536, 300_000, 100] {
        checkpoints.push((trials.to_string(), run_to_checkpoint(&with_trials(trials), None)));
    }
    for (trials, expected_count, expected_sources) in [
        (100, 100, 1),
        (200, 0, 0),
        (70_000, 65_536, 1),
        (100_000, 98_304, 3),
        (300_000, 300_000, 1),
    ] {
        let simulation = Simulation::new(&with_trials(trials), None).unwrap();
        let reused = simulation.resume_from(checkpoints.clone());
        assert_eq!(reused.trial_count, 2 * expected_count, "{trials}");
        assert_eq!(reused.checkpoint_names.len(), expected_sources, "{trials}");
        assert!(simulation.run(&AtomicBool::new(false), &|| {}));
        assert!(simulation.results().to_json() == with_trials(trials).run().unwrap().to_json());
    }
}

#[test]
fn interrupted_run_resumes_from_its_checkpoint() {
    let mut experiment = parse_experiment(&format!("{VARIANCE}; trials = 1_000_000_000_000"));
    let (simulation, stop) = (Simulation::new(&experiment, None).unwrap(), AtomicBool::new(false));
    assert!(!run_on_threads(1, || simulation.run(&stop, &|| stop.store(true, Ordering::Relaxed))));
    let completed_trials = simulation.trials();
    assert!(completed_trials > 0);
    experiment.set_trials(completed_trials + 20_001);
    assert_eq!(
        assert_resume_matches_fresh_run(&experiment, round_trip_checkpoint(&simulation)),
        completed_trials
    );
}

#[test]
fn precision_stops_at_the_same_trial_after_resuming() {
    let with_precision = |mcse, max_trials| {
        parse_experiment(&format!(
            "{VARIANCE}; precision = {{ mcse = '{mcse}%', max_trials = {max_trials} }}"
        ))
    };
    let (loose, strict, capped) = (
        with_precision(1.0, 1_000_000),
        with_precision(0.5, 1_000_000),
        with_precision(0.5, 20_001),
    );
    let results = run_on_threads(1, || strict.run().unwrap());
    assert!(run_on_threads(5, || strict.run().unwrap().to_json()) == results.to_json());
    for result in &results.cells {
        let estimate = &get_row(result, "variance", B1).figure;
        assert!(!result.reached_max_trials && result.tally.trials < 200_000);
        assert!(estimate.mcse().unwrap() <= 0.005 * get_value(estimate));
    }
    assert!(capped.run().unwrap().cells.iter().all(|result| result.reached_max_trials));
    assert!(assert_resume_matches_fresh_run(&strict, run_to_checkpoint(&loose, None)) > 0);
    assert!(assert_resume_matches_fresh_run(&strict, run_to_checkpoint(&capped, None)) > 0);
    assert_resume_matches_fresh_run(&loose, run_to_checkpoint(&strict, None));
}

#[test]
fn cell_rows_are_independent_of_the_grid_and_labels() {
    let format_rows = |keys, index: usize| {
        format!(
            "{:?}",
            run_experiment(&format!("study = 'variance'; trials = 3000; {keys}")).cells[index].rows
        )
    };
    let expected_rows = format_rows("regressors = 3; observations = 40", 0);
    assert!(format_rows("regressors = [2, 3]; observations = [20, 40]", 3) == expected_rows);
    let labelled = "regressors = 3; observations = 40
        x = { distribution = 'uniform', low = -1.0, label = 'flat' }
        noise = { distribution = 'normal', label = 'bell' }";
    assert!(format_rows(labelled, 0) == expected_rows);
}

#[test]
fn merge_error_names_the_invalid_shards() {
    let mut experiment = parse_experiment(&format!("{VARIANCE}; trials = 40_000"));
    let valid_shards = run_shards(&experiment, 3);
    let unfinished =
        round_trip_checkpoint(&Simulation::new(&experiment, Shard::all(3).last()).unwrap());
    experiment.seed += 1;
    let other_seed = run_to_checkpoint(&experiment, Shard::all(3).last());
    for (third, expected_message) in [
        (None, "missing: shard 3/3"),
        (Some(valid_shards[0].1.clone()), "third repeats shard 1/3"),
        (Some(unfinished), "third is unfinished"),
        (Some(other_seed), "third is from another experiment"),
    ] {
        let shard_set =
            valid_shards[..2].iter().cloned().chain(third.map(|shard| ("third".into(), shard)));
        let message = merge(shard_set.collect()).unwrap_err().to_string();
        assert!(message.lines().nth(1).unwrap().trim().starts_with(expected_message), "{message}");
    }
}

#[test]
fn damaged_files_and_newer_formats_are_rejected() {
    let checkpoint =
        run_to_checkpoint(&parse_experiment(&format!("{VARIANCE}; trials = 20_000")), None);
    type Reader = fn(&str) -> Option<StoreError>;
    let files: [(String, Reader); 2] = [
        (checkpoint.to_json(), |text| Checkpoint::from_json(text.as_bytes()).err()),
        (checkpoint.results().to_json(), |text| Results::from_json(text.as_bytes()).err()),
    ];
    for (json, read) in files {
        assert!(read(&json.replace('\n', "\r\n")).is_none());
        let digit = json.rfind('7').unwrap();
        let altered = format!("{}8{}", &json[..digit], &json[digit + 1..]);
        for damaged in [
            "",
            "{}",
            "[1]",
            &json[..json.len() / 2],
            &altered,
            &json.replacen("20000", "20001", 1),
        ] {
            assert_matches!(read(damaged), Some(StoreError::Damaged(_)));
        }
        let newer = json.replacen("\"format\":1", "\"format\":99", 1);
        assert_matches!(read(&newer), Some(StoreError::NewerFormat(99)));
    }
}
