//! `[[plot]]` and `report --plot`.

use crate::{TestDirectory, get_repository_root};

#[test]
fn example_gives_84_mm_pdfs_and_report_adds_plots_without_changing_results() {
    let directory = TestDirectory::new();
    let example = get_repository_root().join("experiments/relaxation.toml");
    directory.run_expecting_status(
        0,
        &format!("intident run '{}' --trials 100 --out out", example.display()),
    );
    let json = directory.read("out/results.json");

    directory.write(
        "p.toml",
        "[[plot]]\nname = 'new'\nmeasure = 'bias'\nx_axis = 'relaxation'\nwidth_mm = 84",
    );
    directory.run_expecting_status(0, "intident report out --plot p.toml");
    assert_eq!(directory.read("out/results.json"), json);
    assert!(directory.read("out/new.svg").contains(">relaxation factor ω</text>"));
    for name in ["new", "convergence_by_correlation", "variance_by_correlation"] {
        let pdf = std::fs::read(directory.path(&format!("out/{name}.pdf"))).unwrap();
        let pdf = String::from_utf8_lossy(&pdf);
        // 84 mm is 238.11 points.
        assert!(pdf.contains("/MediaBox [0 0 238.11") && !pdf.contains("/Image"), "{name}");
    }

    directory.write("p.toml", "[[plot]]\n\nx_axis = 'noise.sd'");
    let (_, error) = directory.run_expecting_status(2, "intident report out --plot p.toml");
    assert!(error.contains("p.toml:3") && error.contains("x.correlation"), "{error}");
    assert!(directory.path("out/new.pdf").exists());
}

#[test]
fn report_and_plots_name_the_table_and_its_columns() {
    let directory = TestDirectory::new();
    directory.write("plant.csv", "flow,heat\n1,5\n2,3\n3,9\n4,1\n5,7\n6,2\n7,4\n8,8\n");
    directory.write(
        "e.toml",
        "study = 'variance'\ngiven = 'identified'\ntrials = 100\nx = { table = 'plant.csv' }",
    );
    directory.run_expecting_status(
        0,
        "intident run e.toml --out out && rm plant.csv && intident report out",
    );
    for name in ["out/report.html", "out/variance.svg"] {
        let text = directory.read(name);
        assert!(text.contains("plant.csv") && text.contains("b₁ (flow)"), "{name}");
    }
}
