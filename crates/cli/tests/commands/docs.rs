//! Runs the examples in the manual and in the help.

use crate::{TestDirectory, get_repository_root};

fn read_repository_file(name: &str) -> String {
    std::fs::read_to_string(get_repository_root().join(name)).unwrap()
}

/// Returns the code blocks in `language` from the README and then from `docs/`.
fn extract_code_blocks(language: &str) -> Vec<String> {
    let mut pages: Vec<_> = std::fs::read_dir(get_repository_root().join("docs"))
        .unwrap()
        .map(|page| page.unwrap().path())
        .collect();
    pages.sort();
    let text = read_repository_file("README.md")
        + &pages.iter().map(|page| std::fs::read_to_string(page).unwrap()).collect::<String>();
    text.split("```")
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.into()))
        .collect()
}

#[test]
fn every_command_in_the_manual_runs() {
    let directory = TestDirectory::new();
    directory.write_sample_table();
    let text = extract_code_blocks("sh").concat() + &extract_code_blocks("yaml").concat();
    let lines: Vec<_> = text
        .lines()
        .map(|line| line.trim_start_matches([' ', '-']).trim_start_matches("run: "))
        .filter(|line| line.starts_with("intident "))
        .collect();
    assert!(lines.len() > 15);
    for line in lines {
        directory.run_expecting_status(0, line);
    }
}

#[test]
fn every_experiment_in_the_manual_runs() {
    let directory = TestDirectory::new();
    directory.write_sample_table();
    assert!(extract_code_blocks("toml").len() > 3);
    for experiment in extract_code_blocks("toml") {
        directory.write("e.toml", &experiment);
        directory.run_expecting_status(
            0,
            if experiment.contains("[[expect]]") {
                "intident check e.toml"
            } else {
                "intident run e.toml"
            },
        );
    }
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let directory = TestDirectory::new();
    let (help, _) = directory.run_expecting_status(0, "intident --help");
    let command_section = help.split("\n\n").find(|part| part.starts_with("Commands:")).unwrap();
    let command_names: Vec<_> = command_section
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert_eq!(
        command_names,
        [
            "verify",
            "run",
            "report",
            "check",
            "plan",
            "fit",
            "replay",
            "export",
            "submit",
            "merge",
            "new",
            "schema",
            "completions"
        ]
    );
    for name in command_names {
        assert!(
            directory
                .run_expecting_status(0, &format!("intident {name} --help"))
                .0
                .contains(&format!("Example:\n  intident {name}")),
            "{name}"
        );
    }
}

#[test]
fn committed_schema_matches_generated_schema() {
    assert!(
        TestDirectory::new().run_expecting_status(0, "intident schema").0
            == read_repository_file("experiments/experiment.schema.json"),
        "regenerate it with `intident schema`"
    );
}

#[test]
fn readme_verdicts_match_reference_results() {
    let read_reference_results = |name: &str| {
        intident_sim::Results::from_json(
            read_repository_file(&format!("results/reference/{name}/results.json")).as_bytes(),
        )
        .unwrap()
    };
    let results: Vec<_> = intident_sim::claim::BuiltIn::ALL
        .iter()
        .map(|built_in| (built_in.name().into(), read_reference_results(built_in.name())))
        .collect();
    let (claim_results, readme) =
        (intident_sim::claim::evaluate(&results), read_repository_file("README.md"));
    let rows: Vec<_> = readme
        .lines()
        .skip_while(|line| !line.contains("| Verdict |"))
        .skip(2)
        .take_while(|line| line.starts_with('|'))
        .collect();
    assert!(rows.len() >= 4 && readme.contains(&format!("all {} claims", claim_results.len())));
    for row in rows {
        let fields: Vec<_> = row.split('|').map(str::trim).collect();
        let claim_result =
            claim_results.iter().find(|claim_result| claim_result.title == fields[1]).unwrap();
        assert_eq!(fields[2].split(':').next(), Some(claim_result.verdict.name()));
        let expected = claim_result.correction_verdict.map_or("", |verdict| verdict.name());
        assert_eq!(fields[3].split(':').next(), Some(expected));
    }
}
