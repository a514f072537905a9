//! Detects rows that hold a statistic of other rows: totals, subtotals, means and the like.
//!
//! A row's values decide. A label such as `Total` only names the statistic to compare them with,
//! and permits a looser match.

use std::collections::BTreeSet;

/// Only the last columns are compared. More would add time, but no evidence that is needed.
const MAX_COMPARED_COLUMNS: usize = 4;
/// An unlabelled row is a summary if an observation would match as closely less often than this.
const MAX_CHANCE_PROBABILITY: f64 = 3e-5;
/// The tolerance for a labelled row, relative to the statistic.
const LABELLED_TOLERANCE: f64 = 0.02;
/// A statistic of all but this many rows is a statistic of the whole table.
const MAX_FOOTER_ROWS: usize = 3;

/// A statistic that a label can name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Statistic {
    Sum,
    Mean,
    Median,
    Sd,
    Min,
    Max,
}

impl Statistic {
    const COUNT: usize = 6;

    /// The statistic that a word of `field` names.
    pub fn from_label(field: &str) -> Option<Self> {
        let mut words = field.split(|c: char| !c.is_alphabetic());
        words.find_map(|word| {
            let mut buffer = [0; 12];
            let lowercase = buffer.get_mut(..word.len())?;
            lowercase.copy_from_slice(word.as_bytes());
            lowercase.make_ascii_lowercase();
            Some(match &*lowercase {
                b"total" | b"totals" | b"subtotal" | b"sum" | b"summe" | b"gesamt" => Self::Sum,
                b"mean" | b"means" | b"average" | b"avg" | b"mittelwert" => Self::Mean,
                b"median" => Self::Median,
                b"sd" | b"std" | b"stdev" | b"stddev" | b"deviation" => Self::Sd,
                b"min" | b"minimum" => Self::Min,
                b"max" | b"maximum" => Self::Max,
                _ => return None,
            })
        })
    }
}

/// Running statistics of one column over a block of rows.
#[derive(Clone, Copy)]
struct Accumulator {
    count: f64,
    sum: f64,
    /// The sum of squared differences from `first`, which avoids cancellation.
    shifted_squares: f64,
    first: f64,
    min: f64,
    max: f64,
}

impl Accumulator {
    const EMPTY: Self = Self {
        count: 0.0,
        sum: 0.0,
        shifted_squares: 0.0,
        first: 0.0,
        min: f64::MAX,
        max: f64::MIN,
    };

    #[inline]
    fn add(&mut self, value: f64) {
        if value.is_nan() {
            return;
        }
        if self.count == 0.0 {
            self.first = value;
        }
        self.count += 1.0;
        self.sum += value;
        self.shifted_squares += (value - self.first) * (value - self.first);
        (self.min, self.max) = (self.min.min(value), self.max.max(value));
    }

    fn compute(&self, statistic: Statistic) -> f64 {
        let mean = self.sum / self.count;
        match statistic {
            Statistic::Sum => self.sum,
            Statistic::Mean | Statistic::Median => mean,
            Statistic::Sd => {
                let squares = self.shifted_squares - self.count * (mean - self.first).powi(2);
                (squares.max(0.0) / (self.count - 1.0).max(1.0)).sqrt()
            }
            Statistic::Min => self.min,
            Statistic::Max => self.max,
        }
    }

    /// Whether `value` approximates `statistic`.
    fn is_near(&self, value: f64, statistic: Statistic) -> bool {
        let (expected, sd) = (self.compute(statistic), self.compute(Statistic::Sd));
        let tolerance = match statistic {
            Statistic::Sum => LABELLED_TOLERANCE * expected.abs(),
            Statistic::Mean => LABELLED_TOLERANCE * sd.min(expected.abs()),
            // A median is within one standard deviation of the mean.
            Statistic::Median => sd,
            // The divisor can be the count, or the count minus 1.
            Statistic::Sd => (LABELLED_TOLERANCE + 1.0 / self.count) * sd,
            Statistic::Min | Statistic::Max => 0.0,
        };
        (value - expected).abs() <= tolerance + get_last_digit_unit(value) / 2.0
    }

    /// If `value` equals `statistic` to its last digit, the approximate probability that an
    /// observation would: that digit's unit times a heavy-tailed density at `value`.
    fn get_chance_probability(&self, value: f64, statistic: Statistic) -> Option<f64> {
        let unit = get_last_digit_unit(value).max(1e-9 * value.abs());
        // Outliers inflate the standard deviation, so `value` also limits the density's scale.
        let scale = self.compute(Statistic::Sd).min(value.abs()).max(unit);
        let z = (value - self.compute(Statistic::Mean)) / scale;
        ((value - self.compute(statistic)).abs() <= 0.501 * unit)
            .then(|| unit / (2.5 * scale * (1.0 + z * z)))
    }
}

/// The unit of the last decimal of `value`: 0.01 for 2.25, and 1 for an integer.
fn get_last_digit_unit(value: f64) -> f64 {
    let decimal_count = value.to_string().split_once('.').map_or(0, |(_, digits)| digits.len());
    0.1_f64.powi(decimal_count as i32)
}

type Block = [Accumulator; MAX_COMPARED_COLUMNS];
const EMPTY_BLOCK: Block = [Accumulator::EMPTY; MAX_COMPARED_COLUMNS];

struct Detector<'a> {
    columns: &'a [Vec<f64>],
    labels: &'a [Option<Statistic>],
}

impl Detector<'_> {
    #[inline]
    fn add_row(&self, block: &mut Block, row: usize) {
        block.iter_mut().zip(self.columns).for_each(|(totals, column)| totals.add(column[row]));
    }

    /// The values that `row` has, each with its column's statistics in `block`.
    #[inline]
    fn pair_values<'b>(
        &'b self,
        block: &'b Block,
        row: usize,
    ) -> impl Iterator<Item = (f64, &'b Accumulator)> + Clone {
        let values = self.columns.iter().map(move |column| column[row]);
        values.zip(block).filter(|(value, totals)| !value.is_nan() && totals.count > 0.0)
    }

    /// Whether `row` approximates the statistic of `block` that its label names, in every column.
    /// One exact column suffices for a total, whose other columns may hold rates or means.
    fn matches_label(&self, block: &Block, row: usize) -> bool {
        let Some(statistic) = self.labels[row] else { return false };
        let mut pairs = self.pair_values(block, row);
        let is_exact_total = |(value, totals): (f64, &Accumulator)| {
            let probability = totals.get_chance_probability(value, Statistic::Sum);
            statistic == Statistic::Sum && probability.is_some_and(|probability| probability < 0.01)
        };
        // In a binary column, most observations equal the rounded mean, or a sum of zeros.
        let is_informative = |(value, totals): (f64, &Accumulator)| {
            let scale = if statistic == Statistic::Sum {
                value.abs()
            } else {
                totals.compute(Statistic::Sd)
            };
            value != 0.0 && scale >= 3.0 * get_last_digit_unit(value)
        };
        pairs.clone().any(is_exact_total)
            || (pairs.clone().any(is_informative)
                && pairs.all(|(value, totals)| totals.is_near(value, statistic)))
    }

    /// Whether the values of `row` equal a statistic of `block` too closely for a coincidence.
    #[inline]
    fn matches_values(&self, block: &Block, row: usize, is_whole_table: bool) -> bool {
        let pairs = self.pair_values(block, row);
        let matches = |statistic| {
            let probabilities = pairs
                .clone()
                .map(|(value, totals)| totals.get_chance_probability(value, statistic));
            pairs.clone().filter(|(_, totals)| totals.count >= 3.0).count() >= 2
                && probabilities
                    .product::<Option<f64>>()
                    .is_some_and(|p| p < MAX_CHANCE_PROBABILITY)
        };
        // Every row is a candidate subtotal, so a coincidence is likelier and the test stricter.
        if is_whole_table {
            [Statistic::Sum, Statistic::Mean, Statistic::Sd].into_iter().any(matches)
        } else {
            pairs
                .clone()
                .all(|(value, totals)| (value - totals.sum).abs() <= 1.0 + 1e-9 * value.abs())
                && pairs.clone().any(|(value, totals)| value.abs() > totals.max.max(-totals.min))
                && matches(Statistic::Sum)
        }
    }

    /// Records in `matches` whether `row` summarises `block`.
    #[inline]
    fn test_row(
        &self,
        block: &Block,
        row: usize,
        is_whole_table: bool,
        matches: &mut Matches,
    ) -> bool {
        if self.matches_values(block, row, is_whole_table) {
            matches.by_values.push(row);
        } else if self.labels[row].is_some() && self.matches_label(block, row) {
            matches.by_label.push(row);
        } else {
            return false;
        }
        true
    }

    /// Compares each of `rows` with the rows since the previous summary, and with all earlier rows.
    fn scan(&self, rows: impl ExactSizeIterator<Item = usize>) -> Matches {
        let mut matches = Matches::default();
        let (mut block, mut all_blocks) = (EMPTY_BLOCK, None);
        let mut is_after_summary = false;
        for (remaining_count, row) in (0..rows.len()).rev().zip(rows) {
            let is_footer = remaining_count < MAX_FOOTER_ROWS;
            let mut test = |block: &Block| self.test_row(block, row, is_footer, &mut matches);
            if test(&block) || all_blocks.as_ref().is_some_and(test) {
                is_after_summary = true;
                continue;
            }
            if std::mem::take(&mut is_after_summary) {
                all_blocks.get_or_insert(block);
                block = EMPTY_BLOCK;
            }
            self.add_row(&mut block, row);
            all_blocks.iter_mut().for_each(|all_blocks| self.add_row(all_blocks, row));
        }
        matches
    }

    /// Compares the labelled rows with all other rows, and likewise the row with the largest last
    /// value. Sorting a file can move a summary to any position.
    fn scan_unordered(&self) -> Matches {
        let mut matches = Matches::default();
        let Some(last_column) = self.columns.last() else { return matches };
        let rows = 0..self.labels.len();
        let get_magnitude = |row: &usize| last_column[*row].abs().max(0.0);
        let largest = rows.clone().max_by(|a, b| get_magnitude(a).total_cmp(&get_magnitude(b)));
        let labelled = rows.clone().filter(|&row| self.labels[row].is_some()).collect();
        for candidates in [Vec::from_iter(largest), labelled] {
            let mut block = EMPTY_BLOCK;
            if !candidates.is_empty() {
                let others = rows.clone().filter(|row| candidates.binary_search(row).is_err());
                others.for_each(|row| self.add_row(&mut block, row));
            }
            for &row in &candidates {
                self.test_row(&block, row, candidates.len() <= MAX_FOOTER_ROWS, &mut matches);
            }
        }
        matches
    }
}

/// Row indexes, by the evidence that they are summaries.
#[derive(Default)]
struct Matches {
    by_values: Vec<usize>,
    by_label: Vec<usize>,
}

/// Returns the sorted indexes of the summary rows. `labels` has one entry for each row.
pub(crate) fn find_summary_rows(columns: &[Vec<f64>], labels: &[Option<Statistic>]) -> Vec<usize> {
    let columns = &columns[columns.len().saturating_sub(MAX_COMPARED_COLUMNS)..];
    let detector = Detector { columns, labels };
    let ((below, above), unordered) = rayon::join(
        || {
            rayon::join(
                || detector.scan(0..labels.len()),
                || detector.scan((0..labels.len()).rev()),
            )
        },
        || detector.scan_unordered(),
    );
    let certain =
        BTreeSet::from_iter([below.by_values, above.by_values, unordered.by_values].concat());
    let mut rows =
        BTreeSet::from_iter([below.by_label, above.by_label, unordered.by_label].concat());
    rows.extend(&certain);
    // A label is a category, such as the rating `average`, unless most of its rows match.
    let mut match_balances = [0_isize; Statistic::COUNT];
    for (row, label) in labels.iter().enumerate() {
        if let &Some(statistic) = label {
            match_balances[statistic as usize] += if rows.contains(&row) { 1 } else { -1 };
        }
    }
    let has_summary_label =
        |row: usize| labels[row].is_some_and(|label| match_balances[label as usize] > 0);
    rows.into_iter().filter(|&row| certain.contains(&row) || has_summary_label(row)).collect()
}
