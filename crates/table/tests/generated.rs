//! On generated tables, ordinary columns are accepted, and missing-value codes and summary rows
//! are refused. `INTIDENT_TEST_SEED` sets the seed; every test must pass for any seed.

use std::f64::consts::{PI, TAU};

use intident_table::{Table, TableError, TableOptions};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

type Distribution = fn(&mut Pcg64) -> f64;

const ROW_COUNTS: [usize; 4] = [12, 30, 100, 300];
/// Distributions whose values are far from every code in the tests.
const BOUNDED: [Distribution; 6] = [
    |rng| round(15.0 + 5.0 * draw_normal(rng), 1),
    |rng| round(draw_normal(rng), 3),
    |rng| round(draw_exponential(rng), 2),
    |rng| rng.random_range(1..=5).into(),
    |rng| round(3.0 * draw_exponential(rng), 0),
    |rng| rng.random_range(18..=60).into(),
];
/// Skewed, binary, count, zero-inflated, heavy-tailed and designed columns.
const IRREGULAR: [Distribution; 12] = [
    |rng| round((2.0 * draw_normal(rng)).exp(), 2),
    |rng| round((3.0 + 1.5 * draw_normal(rng)).exp(), 0),
    |rng| f64::from(rng.random_bool(0.1)),
    |rng| if rng.random_bool(0.2) { -99.0 } else { 100.0 },
    |rng| draw_exponential(rng).floor(),
    |rng| f64::from(rng.random_bool(0.3)) * round(500.0 + 20.0 * draw_normal(rng), 1),
    |rng| f64::from(rng.random_bool(0.2)) * round((5.0 + draw_normal(rng)).exp(), 0),
    |rng| round((PI * rng.random::<f64>()).tan(), 2),
    |rng| round((PI * rng.random::<f64>()).tan(), 0),
    |rng| round(draw_exponential(rng).exp(), 0),
    |rng| 10_f64.powi(rng.random_range(0..4)),
    |rng| rng.random_range(-3..=3).into(),
];

fn create_rng() -> Pcg64 {
    Pcg64::seed_from_u64(
        std::env::var("INTIDENT_TEST_SEED").map_or(1, |seed| seed.parse().unwrap()),
    )
}

fn draw_exponential(rng: &mut Pcg64) -> f64 {
    -(1.0 - rng.random::<f64>()).ln()
}

fn draw_normal(rng: &mut Pcg64) -> f64 {
    (2.0 * draw_exponential(rng)).sqrt() * (TAU * rng.random::<f64>()).cos()
}

fn round(value: f64, decimal_count: i32) -> f64 {
    (value * 10_f64.powi(decimal_count)).round() / 10_f64.powi(decimal_count)
}

/// A label, x and y.
type Row = (&'static str, f64, f64);

fn draw_rows(rng: &mut Pcg64, row_count: usize, x: Distribution, y: Distribution) -> Vec<Row> {
    (0..row_count).map(|_| ("site", x(rng), y(rng))).collect()
}

fn parse_rows(rows: &[Row], missing: &[String]) -> Result<Table, TableError> {
    let text: String = rows.iter().map(|(label, x, y)| format!("{label},{x},{y}\n")).collect();
    let options = TableOptions { missing, response: Some("y"), ..TableOptions::default() };
    Table::parse(format!("label,x,y\n{text}").as_bytes(), &options)
}

/// A description of the table if it was parsed wrongly, and otherwise `None`.
type Misclassification = Option<String>;

/// Asserts that under 1% of `outcomes` are misclassifications. The checks are statistical, so a
/// generated table can be ambiguous by chance.
#[track_caller]
fn assert_rarely_wrong(outcomes: &[Misclassification]) {
    let errors: Vec<_> = outcomes.iter().flatten().collect();
    println!("{} of {} are wrong: {errors:#?}", errors.len(), outcomes.len());
    assert!(100 * errors.len() < outcomes.len());
}

#[test]
fn ordinary_columns_and_category_labels_are_accepted() {
    let mut rng = create_rng();
    let distributions = [&BOUNDED[..], &IRREGULAR[..]].concat();
    let mut outcomes = Vec::new();
    for (x_index, &x) in distributions.iter().enumerate() {
        for (y_index, &y) in distributions.iter().enumerate() {
            for row_count in ROW_COUNTS {
                let mut rows = draw_rows(&mut rng, row_count, x, y);
                if rng.random_bool(0.3) {
                    rows.iter_mut()
                        .for_each(|row| row.0 = ["average", "sum", "good"][rng.random_range(0..3)]);
                }
                let format_error = |error| format!("{x_index}, {y_index}, {row_count}: {error}");
                outcomes.push(parse_rows(&rows, &[]).err().map(format_error));
            }
        }
    }
    assert_rarely_wrong(&outcomes);
}

#[test]
fn missing_codes_are_refused_until_declared() {
    let mut rng = create_rng();
    let mut outcomes = Vec::new();
    for (index, x) in BOUNDED.into_iter().enumerate() {
        for code in [-99.0, -200.0, -999.0, -999.25, -9999.0, -32768.0, 999.0, 999.9, 9999.0, 1e30]
        {
            for (row_count, code_count) in
                ROW_COUNTS.into_iter().flat_map(|count| [(count, 1), (count, count / 4)])
            {
                let mut rows = draw_rows(&mut rng, row_count, x, BOUNDED[0]);
                rows[2..][..code_count].iter_mut().for_each(|row| row.1 = code);
                outcomes.push(match parse_rows(&rows, &[]) {
                    Err(TableError::SuspectedMissingCode(location)) if location.line == 4 => None,
                    _ => Some(format!("{index}: {code_count} of {row_count} are {code}")),
                });
                let table = parse_rows(&rows, &[code.to_string(), "none".into()]);
                let check_count = |table: Table| assert_eq!(table.incomplete_row_count, code_count);
                outcomes.push(
                    table
                        .map(check_count)
                        .err()
                        .map(|error| format!("{index}, {row_count}: {error}")),
                );
            }
        }
    }
    assert_rarely_wrong(&outcomes);
}

#[test]
fn summary_rows_are_refused_at_any_position() {
    let sum = |values: &[f64]| values.iter().sum::<f64>();
    let mean = |values: &[f64]| sum(values) / values.len() as f64;
    let sd = |values: &[f64]| {
        let squares: Vec<_> = values.iter().map(|value| (value - mean(values)).powi(2)).collect();
        (sum(&squares) / (values.len() - 1) as f64).sqrt()
    };
    let summarise = |label, rows: &[Row], statistic: &dyn Fn(&[f64]) -> f64| -> Row {
        let (x, y): (Vec<_>, Vec<_>) = rows.iter().map(|row| (row.1, row.2)).unzip();
        (label, round(statistic(&x), 3), round(statistic(&y), 3))
    };
    let mut rng = create_rng();
    let mut outcomes = Vec::new();
    for (index, x) in [&BOUNDED[..], &IRREGULAR[..2]].concat().into_iter().enumerate() {
        for row_count in ROW_COUNTS {
            let rows = draw_rows(&mut rng, row_count, x, BOUNDED[0]);
            let footers = [
                vec![summarise("Total", &rows, &sum)],
                vec![summarise("", &rows, &sum)],
                vec![summarise("Mean", &rows, &mean), summarise("Std. dev.", &rows, &sd)],
                vec![summarise("SD", &rows, &sd)],
            ];
            let mut tables = Vec::new();
            for footer in &footers {
                for position in [0, row_count / 2, row_count] {
                    tables.push([&rows[..position], footer, &rows[position..]].concat());
                }
            }
            for label in ["East total", ""] {
                let subtotal = |block| [summarise(label, block, &sum)];
                let blocks = rows.chunks(row_count.div_ceil(3));
                tables.push(
                    blocks.clone().flat_map(|block| [block, &subtotal(block)].concat()).collect(),
                );
                tables.push(blocks.flat_map(|block| [&subtotal(block), block].concat()).collect());
            }
            for (kind, table) in tables.iter().enumerate() {
                let expected =
                    (2..).zip(table).filter(|(_, row)| row.0 != "site").map(|(line, _)| line);
                outcomes.push(match parse_rows(table, &[]) {
                    Err(TableError::SummaryRows { lines })
                        if lines.iter().copied().eq(expected) =>
                    {
                        None
                    }
                    result => Some(format!("{index}, {row_count}, {kind}: {:?}", result.err())),
                });
            }
        }
    }
    assert_rarely_wrong(&outcomes);
}
