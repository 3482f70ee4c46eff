//! The built-in font and those of the machine, and which of them draws a character.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use resvg::usvg::fontdb::{Database, FaceInfo, Family, ID, Language, Query, Source, Style, Weight};
use ttf_parser::{Face, GlyphId};

/// The font that is built in, for a machine that has neither Helvetica nor Arial.
const BUILT_IN_FAMILY: &str = "DejaVu Sans Condensed";
/// The font with which macOS draws a box for any character.
const PLACEHOLDER_FONT: &str = "LastResort";

pub static FONTS: LazyLock<Fonts> = LazyLock::new(Fonts::load);

pub struct Fonts {
    pub database: Arc<Database>,
    /// The built-in font, and then the others that were needed so far. They are tried first, which
    /// keeps the fonts of a figure few and saves opening the others.
    in_use: Mutex<Vec<ID>>,
}

impl Fonts {
    fn load() -> Self {
        let mut built_in = Database::new();
        for font in [dejavu::sans_condensed::regular(), dejavu::sans_condensed::bold()] {
            built_in.load_font_source(Source::Binary(Arc::new(font)));
        }
        let mut database = Database::new();
        for mut face in built_in.faces().cloned() {
            // It calls itself DejaVu Sans, as a wider font that many machines have does.
            face.families = vec![(BUILT_IN_FAMILY.to_owned(), Language::English_UnitedStates)];
            database.push_face_info(face);
        }
        let in_use = Vec::from_iter(database.faces().map(|face| face.id).take(1));
        database.load_system_fonts();
        database.set_sans_serif_family(BUILT_IN_FAMILY);
        Self { database: Arc::new(database), in_use: Mutex::new(in_use) }
    }

    fn in_use(&self) -> MutexGuard<'_, Vec<ID>> {
        self.in_use.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A font that draws the character. For each character it is always the same one.
    pub fn font_for(&self, character: char) -> Option<ID> {
        let mut in_use = self.in_use();
        if let Some(font) = in_use.iter().find(|font| self.draws(**font, character)) {
            return Some(*font);
        }
        let mut faces = Vec::from_iter(self.database.faces());
        faces.retain(|face| !face.post_script_name.contains(PLACEHOLDER_FONT));
        faces.sort_by_key(|face| (distance_from_main_font(face), &face.post_script_name));
        let font = faces.iter().find(|face| self.draws(face.id, character))?.id;
        in_use.push(font);
        Some(font)
    }

    /// The same, in the weight of `beside` if its family has that.
    pub fn fallback(&self, character: char, beside: ID) -> Option<ID> {
        let regular = self.font_for(character)?;
        let matching = self.in_weight(regular, self.database.face(beside)?.weight);
        Some(matching.filter(|font| self.draws(*font, character)).unwrap_or(regular))
    }

    /// The font of the same family that is nearest to this weight.
    fn in_weight(&self, font: ID, weight: Weight) -> Option<ID> {
        let (family, _) = self.database.face(font)?.families.first()?;
        self.database.query(&Query {
            families: &[Family::Name(family)],
            weight,
            ..Query::default()
        })
    }

    pub fn is_built_in(&self, character: char) -> bool {
        character.is_ascii() || self.draws(self.in_use()[0], character)
    }

    /// Whether the font has an outline for the character, or has it as an empty space. The bitmaps of a
    /// font of colour emoji would be left blank.
    pub fn draws(&self, font: ID, character: char) -> bool {
        let draws = |face: &Face<'_>| {
            let glyph = face.glyph_index(character)?;
            Some(!face.is_color_glyph(glyph) && face.glyph_raster_image(glyph, u16::MAX).is_none())
        };
        self.read(font, draws).unwrap_or(false)
    }

    /// The width of a glyph, in the units of its font.
    pub fn advance(&self, font: ID, glyph: u16) -> f32 {
        self.read(font, |face| face.glyph_hor_advance(GlyphId(glyph))).map_or(0.0, f32::from)
    }

    fn read<T>(&self, font: ID, read: impl FnOnce(&Face<'_>) -> Option<T>) -> Option<T> {
        self.database.with_face_data(font, |data, index| read(&Face::parse(data, index).ok()?))?
    }

    /// The size of the files of the machine's fonts that were needed so far, with their bold forms.
    pub fn bytes_of_fallbacks(&self) -> usize {
        let regular = self.in_use()[1..].to_vec();
        let bold = regular.iter().filter_map(|font| self.in_weight(*font, Weight::BOLD));
        let fonts: HashSet<ID> = regular.iter().copied().chain(bold).collect();
        let bytes = |font: ID| self.database.with_face_data(font, |data, _| data.len());
        fonts.into_iter().filter_map(bytes).sum()
    }
}

/// How far a font is from the upright, regular sans-serif of the other text, as a key for sorting.
fn distance_from_main_font(face: &FaceInfo) -> impl Ord {
    let is_slanted = face.style != Style::Normal;
    let weight_difference = face.weight.0.abs_diff(Weight::NORMAL.0);
    let may_have_serifs = !face.post_script_name.contains("Sans");
    (is_slanted, weight_difference, face.monospaced, may_have_serifs)
}
