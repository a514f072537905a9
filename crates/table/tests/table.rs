//! `Table::parse` returns the expected values for each input format, or an error with the cause.

use std::assert_matches;

use intident_table::{DecimalMark, ExclusionReason, Table, TableError, TableOptions, read_bytes};
use rand::{RngExt, SeedableRng};

fn parse_table(text: &str) -> Result<Table, TableError> {
    Table::parse(text.as_bytes(), &TableOptions::default())
}

fn parse_columns(
    text: &str,
    columns: Option<&[&str]>,
    response: &str,
) -> Result<Table, TableError> {
    let columns: Option<Vec<String>> =
        columns.map(|names| names.iter().map(|&name| name.into()).collect());
    let options = TableOptions {
        response: Some(response),
        columns: columns.as_deref(),
        ..TableOptions::default()
    };
    Table::parse(text.as_bytes(), &options)
}

#[track_caller]
fn assert_error_contains(result: Result<Table, TableError>, expected: &str) {
    let message = result.expect_err(expected).to_string();
    assert!(message.contains(expected), "expected {expected:?} in {message:?}");
}

#[test]
fn format_variants_parse_to_the_same_table() {
    for text in [
        "x,y\n1.5,2\n-3,4.25\n",
        "\u{feff}x,y\r\n1.5,2\r\n-3,4.25",
        "x,y\r1.5,2\r-3,4.25\r",
        "x;y\n1,5;2\n-3;4,25\n",
        "x;y\n1.5;2\n-3;4.25\n",
        "x\ty\n1,5\t2\n-3\t4,25\n",
        "x|y\n1.5|2\n-3|4.25\n",
        "   x     y\n 1.5     2 \n  -3  4.25\n",
        "x y\n1,5 2\n-3 4,25\n",
        "x\ty\n1.5\t\t2\n-3\t4.25\n",
        "x, \"y\"\n 1.5 , \"2\" \n-3,\u{a0}4.25\n",
        "\"x\",\"y\"\n\"1,5\",\"2\"\n\"-3\",\"4,25\"\n",
        "\n,\nx,y\n\n1.5,2\n,,\n  \n-3,4.25\n,\n",
        "x,y,\n1.5,2,\n-3,4.25,\n",
        "x,y\n1.5,2,\n-3,4.25,\n",
        "x,y,,\n1.5,2\n-3,4.25\n",
        ",,\n,x,y\n,1.5,2\n,-3,4.25\n",
        "Run 5\nx y\n1.5 2\n-3 4.25\n",
        "My data\nx y\n1.5 2\n-3 4.25\n",
        "Results,\nDate,2024\nx,y\n1.5,2\n-3,4.25\n",
        "\"An open quote\nx,y\n1.5,2\n\"-3\",4.25\n",
        "# a, b\nx,y\n# \"1\n1.5,2\n#7,8\n-3,4.25\n# end",
        "# x y\n1.5 2\n-3 4.25\n",
        "x y\n(m) (s)\n1.5 2\n-3 4.25\n",
        "x,y\n1/s,%\n1.5,2\n-3,4.25\n",
        "No.,x,y\n8,1.5,2\n7,-3,4.25\n",
        "#,x,y\n1,1.5,2\n2,-3,4.25\n",
        "sep=;\nx;y\n1,5;2\n-3;4,25\n",
        "\"\",\"x\",\"y\"\n\"1\",1.5,2\n\"2\",-3,4.25\n",
        "\"x\" \"y\"\n\"a b\" 1.5 2\n\"c\" -3 4.25\n",
        "x\ty\n1\t1.5\t2\n2\t-3\t4.25\n",
        ",Unnamed: 0,x,y\n0,0,1.5,2\n1,1,-3,4.25\n",
        "x,note,y\n1.5,\"a, \"\"b\"\"\n5,6,7\",2\n-3,5\" of rain,4.25\n",
        "Model: y = B0 + B1*x\n B0 0.2 0.1\n B1 1.0 0.4\n R-Squared 0.9\n\nData: x y\n 1.5 2\n -3 4.25\n",
    ] {
        for result in [parse_table(text), parse_columns(text, None, "y")] {
            let table = result.unwrap_or_else(|error| panic!("{text:?}: {error}"));
            assert_eq!(table.names, ["x", "y"], "{text:?}");
            assert_eq!(table.columns, [[1.5, -3.0], [2.0, 4.25]], "{text:?}");
        }
    }
}

#[test]
fn utf16_is_detected_from_byte_order_mark() {
    let code_units = "\u{feff}é\ty\r\n1\t2\r\n".encode_utf16();
    let bytes: Vec<u8> = code_units.flat_map(u16::to_le_bytes).collect();
    let table = Table::parse(&bytes, &TableOptions::default()).unwrap();
    assert_eq!(table.names, ["é", "y"]);
}

#[test]
fn header_is_detected_in_ambiguous_layouts() {
    assert_eq!(parse_table("y\n1,5\n2,5\n").unwrap().columns, [[1.5, 2.5]]);
    assert_eq!(parse_table("a, mm;b, kg\n1,5;2,5\n").unwrap().names, ["a, mm", "b, kg"]);
    assert_eq!(parse_table("RI,Na,Mg\n1,2,3\n").unwrap().names, ["RI", "Na", "Mg"]);
    assert_eq!(parse_table("name,x\nAnn,NA\nBob,2\n").unwrap().incomplete_row_count, 1);
    let year_table = parse_columns("land,2019,2020\nA,7,2\nB,3,4\n", None, "2019");
    assert_eq!(year_table.unwrap().columns, [[2.0, 4.0], [7.0, 3.0]]);
}

#[test]
fn table_without_a_header_gets_generated_names() {
    for text in [
        "1.5,2\n-3,4.25\n",
        "1,5;2\n-3;4,25\n",
        "1,5 2,0\n-3,0 4,25\n",
        "Data of the spring run\n1.5 2\n-3 4.25\n",
    ] {
        let table = parse_columns(text, None, "V2").unwrap();
        assert_eq!(table.names, ["V1", "V2"], "{text:?}");
        assert_eq!(table.columns, [[1.5, -3.0], [2.0, 4.25]], "{text:?}");
    }
}

#[test]
fn column_named_like_a_counter_is_kept_if_it_does_not_count() {
    for text in [
        "NO,y\n1.5,1\n2.5,2\n",
        "index,y\n100,1\n112,2\n",
        "no,y\n1,1\n2,2\n1,3\n",
        "x,y\n1,1\n2,2\n",
    ] {
        assert_eq!(parse_table(text).unwrap().columns.len(), 2, "{text:?}");
    }
    assert_eq!(parse_columns("id,y\n1,5\n2,3\n", Some(&["id"]), "y").unwrap().names, ["id", "y"]);
}

#[test]
fn excluded_rows_and_columns_are_reported() {
    let text = "Title\n\nMore prose\n,day,x,none,y\n1,2024-01-05,1,,2\n2,5 Jan,NA,,3\n\n3,01.02.2024,4,NA,5\n";
    let table = parse_columns(text, None, "x").unwrap();
    assert_eq!(table.names, ["y", "x"]);
    assert_eq!(table.columns, [[2.0, 5.0], [1.0, 4.0]]);
    assert_eq!(table.line_numbers, [5, 8]);
    assert_eq!(table.incomplete_row_count, 1);
    let reasons: Vec<_> = table.excluded_columns.iter().map(|column| column.reason).collect();
    assert_eq!(reasons, [ExclusionReason::RowIndex, ExclusionReason::Text, ExclusionReason::Empty]);
    assert_eq!(
        table.format_exclusions(),
        [
            "excluded column 1 (row index)",
            "excluded day (text)",
            "excluded none (empty)",
            "excluded 1 row with a missing value",
        ]
    );
}

#[test]
fn missing_values_in_unselected_columns_are_ignored() {
    for token in ["", "NA", "nan", "?", "n/a", "#N/A", "NULL", ".", "Missing"] {
        let text = format!("x,z,y\n{token},1,2\n3,{token},4\n5,invalid,6\n");
        let table = parse_columns(&text, Some(&["x"]), "y").unwrap();
        assert_eq!(table.columns, [[3.0, 5.0], [4.0, 6.0]]);
        assert_eq!(table.incomplete_row_count, 1);
    }
}

#[test]
fn requested_names_are_resolved_and_validated() {
    let text = "a,A,Flow,note,y\n1,2,3,dry,4\n";
    let table = parse_columns(text, Some(&[" flow ", "A"]), "Y").unwrap();
    assert_eq!(table.names, ["Flow", "A", "y"]);
    assert_eq!(table.columns, [[3.0], [2.0], [4.0]]);
    assert_error_contains(
        parse_columns(text, None, "flwo"),
        "mean `Flow`? The columns are `a`, `A`",
    );
    assert_error_contains(parse_columns(text, None, " a"), "matches both column `a` and `A`");
    assert_error_contains(
        parse_columns(text, Some(&["Flow", "flow"]), "y"),
        "`Flow` is selected twice",
    );
    assert_error_contains(
        parse_columns(text, Some(&["Y"]), "y"),
        "`y` is also listed in `columns`",
    );
    assert_error_contains(parse_columns(text, None, "note"), "`dry` is text");
}

#[test]
fn localised_number_formats_are_parsed() {
    for (field, expected) in [
        ("1 234,5", 1234.5),
        ("1\u{202f}234", 1234.0),
        ("1'234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("12,34,567", 1234567.0),
        ("1.234.567", 1234567.0),
        ("0,123", 0.123),
        ("−2.5", -2.5),
        ("-$3", -3.0),
        ("2,5 €", 2.5),
        ("1,5E-03", 1.5e-3),
        ("1.5D+03", 1500.0),
        ("+.5", 0.5),
    ] {
        let table = parse_table(&format!("x;y\n{field};1\n")).unwrap();
        assert_eq!(table.columns, [[expected], [1.0]], "{field}");
    }
}

#[test]
fn ambiguous_and_infinite_numbers_are_rejected_not_excluded() {
    for field in [
        "12%",
        "3 kg",
        "<0.5",
        "(31)",
        "31-",
        "USD 5",
        "１．５",
        "1\u{fffd}234",
        "Inf",
        "1e999",
        "1,234",
        "1.234",
    ] {
        let result = parse_table(&format!("x;y\n{field};1\n{field};2\n"));
        assert_error_contains(result, &format!("line 2, column `x`: `{field}`"));
    }
}

#[test]
fn decimal_mark_is_inferred_unless_specified() {
    let get_first_value = |result: Result<Table, TableError>| result.unwrap().columns[0][0];
    assert_eq!(get_first_value(parse_table("x;y\n1,234;0,5\n")), 1.234);
    assert_eq!(get_first_value(parse_table("x;y\n1,234;0.5\n")), 1234.0);
    assert_eq!(get_first_value(parse_table("x,y\n1.234,5\n")), 1.234);
    assert_eq!(get_first_value(parse_columns("x\ty\n1.234\t0,5\n", Some(&[]), "x")), 1234.0);
    let parse_with_mark = |text: &str, mark| {
        let options = TableOptions { decimal_mark: Some(mark), ..TableOptions::default() };
        Table::parse(text.as_bytes(), &options)
    };
    assert_eq!(get_first_value(parse_with_mark("x;y\n1,234;5\n", DecimalMark::Comma)), 1.234);
    assert_eq!(get_first_value(parse_with_mark("x;y\n1,234;5\n", DecimalMark::Point)), 1234.0);
    assert_error_contains(
        parse_with_mark("x;y\n1,5;5\n", DecimalMark::Point),
        "`1,5` does not match",
    );
}

#[test]
fn errors_report_cause_and_line_number() {
    for (text, expected) in [
        ("", "no data rows"),
        ("x,y\n", "no data rows"),
        ("PK\x03\x04\0\0", "is not text"),
        ("1,foo\n3,4\n5,6\n", "line 1, column `V2`: `foo`"),
        ("1,2\nx,y\n3,4\n5,6\n", "line 2, column `V1`: `x`"),
        ("x,x\n1,2\n", "columns 1 and 2 are both named `x`"),
        ("x,,y\n1,2,3\n", "column 2 is numeric but has no name"),
        ("x,y\n1,2\n3\n4,5\n", "line 3 has 1 field"),
        ("x,y\n1,2,3\n4,5\n6,7\n", "line 2 has 3 field"),
        ("x,y\n1.5,2,3\n4.5,5,6\n", "line 2 has 3 field"),
        ("x,y\n1,2\n3,4\n5,6\nSource: Smith\nPage 1\n", "line 5 has 1 field"),
        ("x,y\n1,2\n3,invalid\n", "line 3, column `y`: `invalid`"),
        ("x,y\n1,2\nfoo,bar\n3,4\n", "line 3, column `x`: `foo`"),
        ("x y z\n1 a b\n1 2 3\n3 4 5\n", "line 2, column `y`: `a`"),
        ("x,y\n12m,1\n15m,2\n", "line 2, column `x`: `12m`"),
        ("x,y\n1,-\n2,-\n3,-\n4,-\n5,6\n", "line 2, column `y`: `-`"),
        ("x,y\n1,2\n#DIV/0!,4\n", "line 3, column `x`"),
        ("x,y\n$1,2\n€3,4\n", "different currency"),
        ("x;y\n1.5;2\n3;4,5\n", "use one mark"),
        ("id,y\nA,1\n#2,3\n", "line 3 could be a comment"),
        ("id,y\nA,1\nB,2\nTotal,3\n", "other rows are on line 4;"),
        ("id,y\nA,1\nB,2\nMean,1.5\n", "other rows are on line 4;"),
        ("x,y\n1,5\n2,6\n3,7\n4,8\n10,26\n", "other rows are on line 6;"),
        ("x,y\n1,\n,2\n", "every row has a missing value"),
    ] {
        assert_error_contains(parse_table(text), expected);
    }
}

#[test]
fn multi_chunk_input_preserves_row_order_and_line_numbers() {
    const ROW_COUNT: u32 = 150_000;
    // In the second case most line breaks are quoted, so chunk boundaries fall inside fields.
    for (note, lines_per_row) in [("plain", 1), ("\"a\r\n1,2,3\r\nb\r\n\"", 4)] {
        let mut text = String::from("x,note,y\r\n");
        text.extend((0..ROW_COUNT).map(|row| format!("{row},{note},{row}.5\r\n")));
        let table = parse_table(&text).unwrap();
        assert!(
            table.line_numbers.into_iter().eq((0..ROW_COUNT).map(|row| 2 + lines_per_row * row))
        );
        let expected = (0..ROW_COUNT).map(|row| f64::from(row) + 0.5);
        assert!(table.columns[1].iter().copied().eq(expected));
        for (invalid_row, cause) in [("1,a", " has 2 field"), ("1,a,invalid", ", column `y`")] {
            let expected = format!("line {}{cause}", 2 + lines_per_row * ROW_COUNT);
            assert_error_contains(parse_table(&format!("{text}{invalid_row}")), &expected);
        }
    }
}

#[test]
fn column_and_size_limits_are_enforced() {
    let wide_table = format!("{}y\n{}2\n", "x,".repeat(20_000), "1,".repeat(20_000));
    assert_error_contains(parse_table(&wide_table), "more than 16384 columns");

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "x\n1\n").unwrap();
    assert_eq!(read_bytes(file.path()).unwrap(), b"x\n1\n");
    file.as_file().set_len(1 << 32).unwrap();
    assert_matches!(read_bytes(file.path()), Err(TableError::InputTooLarge));
}

#[test]
fn random_text_parses_to_a_valid_table_or_an_error() {
    let tokens: Vec<_> =
        "1~23~456~1~\n~\n~\r~,~,~;~\t~ ~\"~#~.~-~−~e~x~y~NA~$~:~é~\u{a0}~sep=~x,y\n~1,2\n"
            .split('~')
            .collect();
    let mut rng = rand_pcg::Pcg64::seed_from_u64(1);
    let mut parsed_count = 0;
    for _ in 0..50_000 {
        let token_count = rng.random_range(0..20);
        let text: String =
            (0..token_count).map(|_| tokens[rng.random_range(0..tokens.len())]).collect();
        for table in [parse_table(&text), parse_columns(&text, None, "y")].into_iter().flatten() {
            parsed_count += 1;
            assert_eq!(table.names.len(), table.columns.len(), "{text:?}");
            for column in &table.columns {
                assert_eq!(column.len(), table.line_numbers.len(), "{text:?}");
                assert!(column.iter().all(|value| value.is_finite()), "{text:?}");
            }
        }
    }
    assert!(
        parsed_count >= 100,
        "only {parsed_count} inputs parsed, too few to test the invariants"
    );
}
