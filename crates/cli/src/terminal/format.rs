//! Formats paragraphs, tables and shell commands for the terminal.

use std::ffi::OsStr;

use intident_sim::format::{format_count, format_significant};
use textwrap::core::display_width;

const LINE_WIDTH: usize = 80;
const COLUMN_SEPARATOR: &str = "  ";
/// A text column is not wrapped to fewer characters than this.
const MIN_COLUMN_WIDTH: usize = 10;

/// Replaces every control character except the newline with U+FFFD, so that text from a user's file
/// cannot inject terminal escape sequences.
pub fn replace_control_characters(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}

/// Wraps `text` to `LINE_WIDTH`. Words are never split, so a path stays on one line.
pub fn wrap_text(text: &str, initial_indent: &str, subsequent_indent: &str) -> String {
    let options = textwrap::Options::new(LINE_WIDTH)
        .initial_indent(initial_indent)
        .subsequent_indent(subsequent_indent)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&replace_control_characters(text), options) + "\n"
}

/// Wraps `text` without indentation.
pub fn format_paragraph(text: &str) -> String {
    wrap_text(text, "", "")
}

/// Formats `rows` below `header`. The first `text_column_count` columns are
/// left-aligned and the others right-aligned. A column that is empty below its header is omitted,
/// and the widest text column is wrapped while the table exceeds `LINE_WIDTH`.
pub fn format_table(
    header: impl IntoIterator<Item = impl Into<String>>,
    rows: impl IntoIterator<Item = Vec<String>>,
    text_column_count: usize,
) -> String {
    let mut all_rows = vec![Vec::from_iter(header.into_iter().map(Into::into))];
    all_rows.extend(rows);
    let column_count = all_rows[0].len();
    let visible_columns: Vec<_> = (0..column_count)
        .filter(|&column| all_rows[1..].iter().any(|row| !row[column].is_empty()))
        .collect();
    let field_width = |field: &str| display_width(&replace_control_characters(field));
    let mut widths: Vec<_> = (0..column_count)
        .map(|column| all_rows.iter().map(|row| field_width(&row[column])).max().unwrap_or(0))
        .collect();
    let gap = COLUMN_SEPARATOR.len();
    while visible_columns.iter().map(|&column| widths[column] + gap).sum::<usize>()
        > LINE_WIDTH + gap
    {
        let Some(max_width) =
            widths[..text_column_count].iter_mut().filter(|width| **width > MIN_COLUMN_WIDTH).max()
        else {
            break;
        };
        *max_width -= 1;
    }
    let mut text = String::new();
    for row in all_rows {
        let fields: Vec<_> = visible_columns
            .iter()
            .map(|&column| {
                textwrap::fill(&replace_control_characters(&row[column]), widths[column])
            })
            .collect();
        for line_index in 0..fields.iter().map(|field| field.lines().count()).max().unwrap_or(0) {
            let padded_fields = visible_columns.iter().zip(&fields).map(|(&column, field)| {
                let line = field.lines().nth(line_index).unwrap_or_default();
                let padding = " ".repeat(widths[column].saturating_sub(display_width(line)));
                if column < text_column_count {
                    format!("{line}{padding}")
                } else {
                    format!("{padding}{line}")
                }
            });
            text += padded_fields.collect::<Vec<_>>().join(COLUMN_SEPARATOR).trim_end();
            text.push('\n');
        }
    }
    text
}

/// Formats the line below a summary that omits `omitted_count` cells, if there are any.
pub fn format_omitted_cells(omitted_count: usize) -> String {
    match omitted_count as u64 {
        0 => String::new(),
        count => format!("... and {} in results.csv\n", format_count(count, "more cell")),
    }
}

/// Formats `value` to `significant_digits`, and `None` as the empty string.
pub fn format_optional(value: Option<f64>, significant_digits: usize) -> String {
    value.map_or_default(|value| format_significant(value, significant_digits))
}

/// Quotes `arguments` for a POSIX shell, and joins them into one command line.
pub fn format_shell_command(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let quote = |argument: &OsStr| {
        shlex::try_quote(&argument.to_string_lossy()).map_or_default(String::from)
    };
    Vec::from_iter(arguments.into_iter().map(|argument| quote(argument.as_ref()))).join(" ")
}
