//! The designer uses one icon in twenty of its icon font. Blanking the others takes 0.4 MB off the download.

use crate::Result;
use lucide_icons::{Icon, LUCIDE_FONT_BYTES as FONT};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use ttf_parser::{Face, GlyphId, Tag, loca};

/// Zeroes the outline of each icon that no file in `sources` names. That leaves a valid, empty glyph.
pub fn blank_unused(module: &mut [u8], sources: &Path) -> Result<()> {
    let start = module.windows(FONT.len()).position(|window| window == FONT);
    let start =
        start.ok_or("the builder and the workspace need the same version of lucide-icons")?;
    let face = Face::parse(FONT, 0)?;
    let table =
        |name| face.raw_face().table(Tag::from_bytes(name)).ok_or("the icon font lacks a table");
    let (count, format) =
        (face.tables().maxp.number_of_glyphs, face.tables().head.index_to_location_format);
    let places =
        loca::Table::parse(count, format, table(b"loca")?).ok_or("the icon font is damaged")?;
    let outlines = start + (table(b"glyf")?.as_ptr().addr() - FONT.as_ptr().addr());

    let mut names = BTreeSet::new();
    collect_names(sources, &mut names)?;
    let glyph = |name: &String| face.glyph_index(icon_named(name)?.unicode());
    let used = names.iter().map(|name| glyph(name).ok_or(format!("the font has no icon {name}")));
    let used = used.collect::<std::result::Result<BTreeSet<_>, _>>()?;
    let unused = (0..count.get()).map(GlyphId).filter(|glyph| !used.contains(glyph));
    for place in unused.filter_map(|glyph| places.glyph_range(glyph)) {
        module[outlines..][place].fill(0);
    }
    Ok(())
}

fn collect_names(folder: &Path, names: &mut BTreeSet<String>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            collect_names(&path, names)?;
        } else if path.extension().is_some_and(|suffix| suffix == "rs") {
            let name = |rest: &str| rest.chars().take_while(char::is_ascii_alphanumeric).collect();
            let text = fs::read_to_string(&path)?;
            // Skip longer type names, such as `CursorIcon::`.
            let named = text
                .match_indices("Icon::")
                .filter(|(at, _)| !text[..*at].ends_with(char::is_alphabetic));
            names.extend(named.map(|(at, prefix)| name(&text[at + prefix.len()..])));
        }
    }
    Ok(())
}

/// Finds an icon by its variant's name. A code point gives only one of a glyph's aliases, so the
/// others are looked up in kebab case.
fn icon_named(name: &str) -> Option<Icon> {
    let mut icons = ('\u{e000}'..='\u{f8ff}').filter_map(|point| Icon::try_from(point).ok());
    icons.find(|icon| format!("{icon:?}") == name).or_else(|| {
        let dashed = name.chars().flat_map(|letter| {
            (!letter.is_ascii_lowercase()).then_some('-').into_iter().chain(letter.to_lowercase())
        });
        Icon::try_from(dashed.skip(1).collect::<String>().as_str()).ok()
    })
}
