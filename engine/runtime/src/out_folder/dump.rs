//! The names of the folders in which `--dump` keeps each wire.

/// Well below the 255 bytes that a file's name may have.
const LONGEST_NAME: usize = 50;

/// Whether [`folder_name`] may have given it.
pub fn is_folder_name(name: &str) -> bool {
    let order = name.split_once('-').map_or("", |(order, _)| order);
    order.parse::<u16>().is_ok_and(|number| format!("{number:02}") == order)
}

/// A node's id may be any text, so only harmless characters are kept. The number tells wires apart.
pub fn folder_name(order: usize, wire: &str) -> String {
    let harmless = |c: char| if c.is_alphanumeric() || "_-.".contains(c) { c } else { '_' };
    let name: String = wire.chars().take(LONGEST_NAME).map(harmless).collect();
    format!("{order:02}-{}", name.trim_end_matches('.'))
}
