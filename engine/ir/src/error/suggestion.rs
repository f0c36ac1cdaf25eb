//! "Did you mean" for a misspelt name.

use crate::escape::Escape;

/// The end of a message about a misspelt name: the nearest valid one, and the others if few.
pub fn suggestion<'a>(wrong: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    // Edit distance is quadratic in the names' length, so only this many characters are compared.
    const COMPARED: usize = 64;
    let plain = |name: &str| -> String {
        name.chars().filter(|&c| c != '_').flat_map(char::to_lowercase).take(COMPARED).collect()
    };
    let wrong = plain(wrong);
    let valid: Vec<&str> = valid.into_iter().collect();
    let likeness = |name: &str| {
        let name = plain(name);
        strsim::normalized_damerau_levenshtein(&wrong, &name) + strsim::jaro_winkler(&wrong, &name)
    };
    let rated = valid.iter().rev().map(|name| (likeness(name), name));
    let Some((likeness, nearest)) = rated.max_by(|a, b| a.0.total_cmp(&b.0)) else {
        return String::new();
    };
    let nearest = nearest.escaped();
    if likeness >= 1.2 {
        return format!("; did you mean `{nearest}`?");
    }
    if valid.len() > 24 {
        return format!("; no name is close, and the nearest is `{nearest}`");
    }
    let all: Vec<String> = valid.iter().map(|name| format!("`{}`", name.escaped())).collect();
    format!("; choose from {}", all.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_name_is_offered_as_what_was_meant() {
        assert_eq!(suggestion("flop", ["Cast", "Flip"]), "; did you mean `Flip`?");
        assert_eq!(suggestion("Hsv", ["Cast", "Flip"]), "; choose from `Cast`, `Flip`");
        let many = suggestion("Hsv", ["Cast"; 25]);
        assert_eq!(many, "; no name is close, and the nearest is `Cast`");
    }
}
