//! Selects the font of each character: the embedded DejaVu Sans, or else a system font.

use std::collections::{BTreeSet, HashMap};
use std::sync::{LazyLock, Mutex, PoisonError};

use resvg::usvg::{Font, FontData, FontKey, FontResolver};
use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};

const REGULAR: FontKey = FontKey(u64::MAX);
const BOLD: FontKey = FontKey(u64::MAX - 1);
/// The width of a character that no font has, in ems. A viewer of the SVG may have the font.
const MISSING_WIDTH: f64 = 1.0;

/// The installed fonts, with regular sans-serif faces first. They are listed on first use.
static SYSTEM_FONTS: LazyLock<(fontdb::Database, Vec<fontdb::ID>)> = LazyLock::new(|| {
    let mut database = fontdb::Database::new();
    database.load_system_fonts();
    let mut faces: Vec<_> = database.faces().collect();
    // The last-resort font maps every character to a placeholder.
    faces.retain(|face| !face.post_script_name.contains("LastResort"));
    faces.sort_by_key(|face| {
        let name = &face.post_script_name;
        let is_slanted = face.style != fontdb::Style::Normal;
        (is_slanted, face.weight.0.abs_diff(400), face.monospaced, !name.contains("Sans"), name)
    });
    let ids = faces.iter().map(|face| face.id).collect();
    (database, ids)
});

/// Whether the embedded font has `character`, or it is a control character.
pub fn is_embedded(character: char) -> bool {
    static CHARMAP: LazyLock<skrifa::charmap::Charmap> = LazyLock::new(|| {
        FontRef::new(dejavu::sans::regular()).expect("the embedded font is valid").charmap()
    });
    character.is_ascii() || CHARMAP.map(character).is_some()
}

/// Returns the index of the first system font with an outline of `character`, and its width in ems.
fn find_system_glyph(character: char) -> Option<(usize, f64)> {
    type Glyphs = HashMap<char, Option<(usize, f64)>>;
    static CACHE: LazyLock<Mutex<Glyphs>> = LazyLock::new(Mutex::default);
    let measure = |data: &[u8], face_index| {
        let font = FontRef::from_index(data, face_index).ok()?;
        let glyph = font.charmap().map(character).filter(|glyph| glyph.to_u32() != 0)?;
        font.outline_glyphs().get(glyph)?;
        // Metrics are rounded, so they are taken at a large size.
        let metrics = font.glyph_metrics(Size::new(1000.0), LocationRef::default());
        Some(f64::from(metrics.advance_width(glyph)?) / 1000.0)
    };
    *CACHE.lock().unwrap_or_else(PoisonError::into_inner).entry(character).or_insert_with(|| {
        let (database, ids) = &*SYSTEM_FONTS;
        let mut ids = ids.iter().enumerate();
        ids.find_map(|(index, &id)| Some((index, database.with_face_data(id, measure)??)))
    })
}

/// The width in ems of a character that is not embedded.
pub fn measure_system_character(character: char) -> f64 {
    find_system_glyph(character).map_or(MISSING_WIDTH, |(_, width)| width)
}

/// The characters of `text` that no font has.
pub fn find_missing_characters(text: &str) -> BTreeSet<char> {
    text.chars().filter(|&c| !is_embedded(c) && find_system_glyph(c).is_none()).collect()
}

/// Splits `text` wherever its font changes. Spaces and zero-width joiners stay in the preceding run.
pub fn split_by_font(text: &str) -> Vec<&str> {
    let (mut runs, mut start, mut run_font) = (Vec::new(), 0, None);
    for (index, character) in text.char_indices().filter(|(_, c)| !" \u{200c}\u{200d}".contains(*c))
    {
        let font =
            (!is_embedded(character)).then(|| find_system_glyph(character).map(|(font, _)| font));
        if run_font.replace(font).is_some_and(|previous| previous != font) {
            runs.push(&text[start..index]);
            start = index;
        }
    }
    runs.push(&text[start..]);
    runs
}

/// Gives usvg the fonts with which text was measured.
pub struct Resolver;

impl FontResolver for Resolver {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        Some(if font.weight() >= 700 { BOLD } else { REGULAR })
    }

    fn select_fallback(&self, character: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        if is_embedded(character) {
            return Some(REGULAR);
        }
        find_system_glyph(character).map(|(index, _)| FontKey(index as u64))
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        match key {
            REGULAR => Some(FontData::new(dejavu::sans::regular(), 0)),
            BOLD => Some(FontData::new(dejavu::sans::bold(), 0)),
            FontKey(index) => {
                let (database, ids) = &*SYSTEM_FONTS;
                database.with_face_data(ids[index as usize], |data, face_index| {
                    FontData::new(data.to_vec(), face_index)
                })
            }
        }
    }
}
