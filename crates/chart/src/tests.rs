//! Tests of whole charts, through their SVG and PNG.

use resvg::usvg::roxmltree::Document;

use super::*;

const BLUE: &str = "#0072B2";

fn build_axis(scale: Scale) -> Axis {
    Axis { label: "value".into(), scale, ..Axis::default() }
}

fn build_categories(count: usize) -> Scale {
    Scale::Categories((0..count).map(|i| format!("c{i}")).collect())
}

fn build_chart(content: PanelContent) -> Chart {
    Chart { panels: vec![Panel { title: String::new(), content }], ..Chart::default() }
}

fn build_plot(scale: Scale, marks: Vec<Mark>) -> Chart {
    build_chart(PanelContent::Plot(Plot {
        x: build_axis(scale.clone()),
        y: build_axis(scale),
        marks,
        ..Plot::default()
    }))
}

fn build_heat_map(rows: usize, columns: usize) -> HeatMap {
    HeatMap {
        x: build_axis(build_categories(columns)),
        y: build_axis(build_categories(rows)),
        values: vec![vec![Some(0.25); columns]; rows],
        ..HeatMap::default()
    }
}

fn build_points(points: &[(f64, f64)], interval: Option<(f64, f64)>) -> Mark {
    let points = points.iter().map(|&(x, y)| Point { x, y, interval }).collect();
    Mark::Points { points, colour: Colour::Series(0), is_hollow: false }
}

fn build_line(points: &[(f64, f64)]) -> Mark {
    Mark::Line { points: points.to_vec(), colour: Colour::Series(0), dash: DashPattern::Solid }
}

fn parse_texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.filter_map(|node| node.text().map(String::from)).collect()
}

/// Parses the polylines whose stroke is `colour`.
fn parse_polylines(svg: &str, colour: &str) -> Vec<Vec<(i32, i32)>> {
    let vertex = |pair: &str| {
        let (x, y) = pair.split_once(',').unwrap();
        (x.parse().unwrap(), y.parse().unwrap())
    };
    let document = Document::parse(svg).unwrap();
    (document.descendants())
        .filter(|node| node.attribute("stroke") == Some(colour))
        .flat_map(|node| node.attribute("d").unwrap().split('M').skip(1))
        .map(|line| line.split(' ').map(vertex).collect())
        .collect()
}

/// Parses the top left and bottom right corners of the first frame.
fn parse_frame(svg: &str) -> ((i32, i32), (i32, i32)) {
    let outline = &parse_polylines(svg, "#555555")[0];
    (outline[0], outline[2])
}

#[test]
fn user_text_is_escaped() {
    let label = "<script>a & \"b\" fill=\"red\"</script> σ² ≤ √N₁";
    let chart = Chart {
        title: label.into(),
        subtitle: "a\0b\nc".into(),
        ..build_plot(Scale::Linear, vec![])
    };
    let svg = chart.render_svg().unwrap();
    assert_eq!(parse_texts(&svg)[..2], [label, "a b c"]);
    assert!(!svg.contains("<script") && !svg.contains(" id=") && !svg.contains("<style"));
}

#[test]
fn plot_without_valid_points_has_no_data() {
    let marks = vec![
        build_points(&[(1.0, f64::NAN), (1.0, 0.0), (-1.0, 1.0)], None),
        Mark::HorizontalLine(1.0),
    ];
    let chart = build_plot(Scale::Log, marks);
    assert!(!chart.panels[0].content.has_data());
    let svg = chart.render_svg().unwrap();
    assert_eq!(parse_texts(&svg), ["value", "value"]);
    assert!(!svg.contains(BLUE));
}

#[test]
fn points_outside_the_scale_are_omitted() {
    let values = [(0.0, 0.0), (1.0, 1.0), (0.5, 2.0), (0.5, f64::NAN), (f64::INFINITY, 0.5)];
    let svg =
        build_plot(Scale::Probability, vec![build_points(&values, None)]).render_svg().unwrap();
    assert_eq!(svg.matches("<circle").count(), 2);
}

#[test]
fn unbounded_error_bar_is_clipped_without_caps() {
    let mark = build_points(&[(1.0, 1.0)], Some((-1.0, f64::INFINITY)));
    let svg = build_plot(Scale::Log, vec![mark]).render_svg().unwrap();
    let ((left, top), (right, bottom)) = parse_frame(&svg);
    let x = (left + right) / 2;
    assert_eq!(parse_polylines(&svg, BLUE), [[(x, bottom), (x, top)]]);
}

#[test]
fn nan_splits_line_and_isolated_point_is_a_dash() {
    let mark = build_line(&[(0.0, 0.0), (1.0, 1.0), (2.0, f64::NAN), (3.0, 3.0)]);
    let polylines =
        parse_polylines(&build_plot(Scale::Linear, vec![mark]).render_svg().unwrap(), BLUE);
    assert_eq!(polylines.len(), 2);
    assert!(polylines[1][0].0 < polylines[1][1].0 && polylines[1][0].1 == polylines[1][1].1);
}

#[test]
fn extreme_values_stay_inside_the_frame() {
    let mut vertex_count = 0;
    let values = [f64::NAN, f64::INFINITY, f64::MIN, -1e300, 0.0, 5e-324, 1e-300, 0.5, f64::MAX];
    for scale in
        [Scale::Linear, Scale::Integer, Scale::Log, Scale::Probability, build_categories(0)]
    {
        for (a, b) in values.iter().flat_map(|&a| values.map(|b| (a, b))) {
            let data = [(a, b), (b, a), (a, a)];
            let marks = vec![
                build_line(&data),
                build_points(&data, Some((a, b))),
                Mark::HorizontalLine(b),
                Mark::Diagonal,
            ];
            let svg = build_plot(scale.clone(), marks).render_svg().unwrap();
            let ((left, top), (right, bottom)) = parse_frame(&svg);
            for (x, y) in
                [parse_polylines(&svg, BLUE), parse_polylines(&svg, "#8C8C8C")].concat().concat()
            {
                let is_inside = (left..=right).contains(&x) && (top..=bottom).contains(&y);
                assert!(is_inside, "{scale:?} {a:e} {b:e}");
                vertex_count += 1;
            }
        }
    }
    assert!(vertex_count > 0, "no polyline has the expected colours");
}

#[test]
fn equal_aspect_preserves_slope() {
    let marks = vec![build_line(&[(0.0, 0.0), (4.0, 1.0)])];
    let chart =
        build_chart(PanelContent::Plot(Plot { marks, equal_aspect: true, ..Plot::default() }));
    let ends = &parse_polylines(&chart.render_svg().unwrap(), BLUE)[0];
    let slope = f64::from(ends[0].1 - ends[1].1) / f64::from(ends[1].0 - ends[0].0);
    assert!((slope - 0.25).abs() < 1e-3);
}

#[test]
fn heat_maps_print_values_only_in_large_cells() {
    let count_cell_labels = |size| {
        let svg =
            build_chart(PanelContent::HeatMap(build_heat_map(size, size))).render_svg().unwrap();
        assert!(svg.len() < 20_000);
        parse_texts(&svg).iter().filter(|text| *text == "0.25").count()
    };
    assert_eq!([0, 3, 100].map(count_cell_labels), [0, 9, 0]);
}

#[test]
fn row_of_heat_maps_has_one_colour_bar() {
    let panel = |limit| Panel {
        title: String::new(),
        content: PanelContent::HeatMap(HeatMap {
            colour_map: ColourMap::Diverging { limit },
            ..build_heat_map(5, 5)
        }),
    };
    let mut chart = Chart { panels: [1.0, 50.0, 3e-9].map(panel).into(), ..Chart::default() };
    assert_eq!(chart.render_svg(), Err(ChartError::ColourMapMismatch));
    chart.share_scales();
    let lines = parse_polylines(&chart.render_svg().unwrap(), "#555555");
    let outlines = lines.iter().filter(|line| line.len() == 5);
    let heights: Vec<i32> = outlines.map(|vertices| vertices[2].1 - vertices[0].1).collect();
    // Three frames and one colour bar.
    assert_eq!(heights, [heights[0]; 4]);
}

#[test]
fn malformed_charts_are_errors() {
    let ragged = HeatMap { values: vec![vec![None]; 2], ..build_heat_map(2, 2) };
    assert_eq!(
        build_chart(PanelContent::HeatMap(ragged)).render_svg(),
        Err(ChartError::HeatMapShape { row_count: 2, column_count: 2 })
    );
    assert_eq!(
        build_chart(PanelContent::HeatMap(HeatMap::default())).render_svg(),
        Err(ChartError::NonCategoricalAxis)
    );
}

fn parse_png_size(bytes: &[u8]) -> [u32; 2] {
    [16, 20].map(|offset| u32::from_be_bytes(bytes[offset..offset + 4].try_into().unwrap()))
}

#[test]
fn png_is_deterministic_and_renders_text() {
    let render = |title: &str| {
        let chart = Chart { title: title.into(), ..build_plot(Scale::Linear, vec![]) };
        chart.render().unwrap().png
    };
    let sigma = render("σ");
    assert_eq!(parse_png_size(&sigma)[0], 1440);
    assert!(sigma == render("σ") && sigma != render("√"));
}

#[test]
fn png_scale_is_reduced_above_the_pixel_limit() {
    let size = Size { width_mm: Some(500.0), height_mm: Some(500.0), font_size_pt: None };
    let png = Chart { size, ..Chart::default() }.render().unwrap().png;
    assert_eq!(parse_png_size(&png), [2449, 2449]);
}

#[test]
fn fixed_limits_are_the_frame_edges_and_keep_points_on_them() {
    let y = Axis { limits: Limits::Fixed(1e-6, 1.0), ..build_axis(Scale::Log) };
    let values = [(0.0, 1e-6), (1.0, 1.0), (2.0, 2.0)];
    let marks = vec![build_line(&values[..2]), build_points(&values, None)];
    let svg =
        build_chart(PanelContent::Plot(Plot { y, marks, ..Plot::default() })).render_svg().unwrap();
    let (((_, top), (_, bottom)), line) = (parse_frame(&svg), &parse_polylines(&svg, BLUE)[0]);
    assert_eq!([line[0].1, line[1].1], [bottom, top]);
    assert_eq!(svg.matches("<circle").count(), 2);
    assert!(parse_texts(&svg).contains(&"10⁻⁶".into()));
}

#[test]
fn shared_scales_give_panels_equal_ticks() {
    let build_panel = |y: f64| {
        build_plot(Scale::Linear, vec![build_line(&[(0.0, 0.0), (y, y)])]).panels.remove(0)
    };
    let mut chart = Chart { panels: [1.0, 50.0].map(build_panel).into(), ..Chart::default() };
    chart.share_scales();
    let texts = parse_texts(&chart.render_svg().unwrap());
    assert_eq!(texts[..texts.len() / 2], texts[texts.len() / 2..]);
}

/// Collects the bounding box of every text element under `group`.
fn collect_text_boxes(group: &resvg::usvg::Group) -> Vec<resvg::usvg::Rect> {
    let collect = |node: &resvg::usvg::Node| match node {
        resvg::usvg::Node::Group(group) => collect_text_boxes(group),
        resvg::usvg::Node::Text(text) => Vec::from_iter(
            text.flattened().bounding_box().and_then(|rect| rect.transform(text.abs_transform())),
        ),
        _ => Vec::new(),
    };
    group.children().iter().flat_map(collect).collect()
}

#[test]
fn printed_charts_have_the_requested_size_and_no_clipped_or_overlapping_text() {
    for (width, height, font_size, panel_count) in [
        (84.0, None, 8.0, 1),
        (84.0, Some(60.0), 8.0, 1),
        (84.0, Some(70.0), 8.0, 2),
        (84.0, None, 8.0, 3),
        (174.0, Some(80.0), 10.0, 3),
        (55.0, Some(70.0), 6.0, 1),
    ] {
        for (scale, low, high) in
            [(Scale::Log, 1e-7, 1.0), (Scale::Linear, -2e4, 1e5), (Scale::Linear, 0.0, 3e-7)]
        {
            let axis = Axis { limits: Limits::Fixed(low, high), ..build_axis(scale) };
            let plot = Plot { x: axis.clone(), y: axis, ..Plot::default() };
            let chart = Chart {
                panels: vec![
                    Panel { title: String::new(), content: PanelContent::Plot(plot) };
                    panel_count
                ],
                legend: vec![
                    LegendEntry { label: "ω = 0.75".into(), ..LegendEntry::default() };
                    5
                ],
                size: Size {
                    width_mm: Some(width),
                    height_mm: height,
                    font_size_pt: Some(font_size),
                },
                ..Chart::default()
            };
            let tree = render::parse_svg(&chart.render_svg().unwrap()).unwrap();
            let (size, context) =
                (tree.size(), format!("{:?}, {panel_count} panels to {high}", chart.size));
            let is_length =
                |pixels: f32, mm: f64| (f64::from(pixels) * 25.4 / 96.0 - mm).abs() < 0.01;
            assert!(
                is_length(size.width(), width)
                    && height.is_none_or(|mm| is_length(size.height(), mm)),
                "{context}"
            );
            let boxes = collect_text_boxes(tree.root());
            assert!(boxes.len() > 8);
            for (index, a) in boxes.iter().enumerate() {
                assert!(
                    a.left() >= 0.0
                        && a.top() >= 0.0
                        && a.right() <= size.width()
                        && a.bottom() <= size.height(),
                    "{context}"
                );
                assert!(boxes[..index].iter().all(|b| a.intersect(b).is_none()), "{context}");
            }
        }
    }
}

#[test]
fn chart_that_cannot_fit_is_enlarged_with_a_warning() {
    let size = Size { width_mm: Some(30.0), height_mm: Some(20.0), font_size_pt: Some(12.0) };
    let images = Chart { size, ..build_plot(Scale::Probability, vec![]) }.render().unwrap();
    assert!(images.warnings[0].contains("does not fit"));
}

#[test]
fn script_is_drawn_from_a_system_font_or_has_a_warning() {
    let render = |title: &str| Chart { title: title.into(), ..Chart::default() }.render().unwrap();
    // Missing characters are all drawn as the same box.
    for (first, second) in
        [("x: 均", "x: 匀"), ("x: 균", "x: 등"), ("x: स", "x: म"), ("x: ก", "x: ข")]
    {
        let (first, second) = (render(first), render(second));
        assert_eq!(first.pdf == second.pdf, !first.warnings.is_empty());
    }
    assert!(render("\u{10fffd}").warnings[0].contains("no installed font"));
}
