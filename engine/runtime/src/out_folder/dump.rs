//! The names of the folders in which `--dump` keeps each wire.

/// Well below the 255 bytes that a file's name may have.
const MAX_NAME_LEN: usize = 50;

/// Whether `name` has the form that [`folder_name`] gives.
pub fn is_folder_name(name: &str) -> bool {
    let order = name.split_once('-').map_or("", |(order, _)| order);
    order.parse::<u16>().is_ok_and(|number| format!("{number:02}") == order)
}

/// The folder for a wire's dump. A node's id may be any text, so unsafe characters are replaced;
/// the `order` prefix keeps names unique.
pub fn folder_name(order: usize, wire: &str) -> String {
    let harmless = |c: char| if c.is_alphanumeric() || "_-.".contains(c) { c } else { '_' };
    let name: String = wire.chars().take(MAX_NAME_LEN).map(harmless).collect();
    format!("{order:02}-{}", name.trim_end_matches('.'))
}
