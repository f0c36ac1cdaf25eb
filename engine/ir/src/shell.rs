//! Quoting for commands that the user may paste: for PowerShell on Windows, else a POSIX shell.

/// Quotes text as one shell word, if it needs quoting.
pub fn shell_word(text: &str) -> String {
    let plain = if cfg!(windows) { r"_-./:\" } else { "_-./:" };
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || plain.contains(c)) {
        text.to_owned()
    } else if cfg!(windows) {
        for_powershell(text)
    } else {
        for_posix(text)
    }
}

/// Quotes a path as one shell word, with `./` in front if it would look like a flag.
pub fn shell_path(path: &std::path::Path) -> String {
    let text = path.to_string_lossy();
    shell_word(&if text.starts_with('-') { format!("./{text}") } else { text.into_owned() })
}

fn for_posix(text: &str) -> String {
    let letter = |letter: char| match letter {
        // fish reads a backslash even between single quotes.
        '\'' | '\\' => format!(r"'\{letter}'"),
        // A terminal would interpret a control character, quoted or not.
        _ if letter.is_control() && letter != '\n' => {
            let octal = |byte: u8| format!(r"\{byte:03o}");
            format!(
                r#"'"$(printf '{}')"'"#,
                letter.to_string().bytes().map(octal).collect::<String>()
            )
        }
        _ => letter.to_string(),
    };
    format!("'{}'", text.chars().map(letter).collect::<String>())
}

/// Uses double quotes, which cmd accepts too.
fn for_powershell(text: &str) -> String {
    let letter = |letter: char| match letter {
        '$' | '`' | '"' | '“' | '”' | '„' => format!("`{letter}"),
        _ if letter.is_control() => format!("$([char]{})", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(letter).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn a_shell_reads_a_word_back_as_it_was() {
        for text in
            ["", "a b", "'\"", r"\'$(echo x)\", "`echo x` <&> *", "a\nb\n", "\x1b[2J\r\t\u{9b}"]
        {
            let line = format!("printf '[%s]' {}", shell_word(text));
            let said = std::process::Command::new("sh").args(["-c", &line]).output().unwrap();
            assert_eq!(String::from_utf8(said.stdout).unwrap(), format!("[{text}]"));
            assert!(!line.contains(|letter: char| letter.is_control() && letter != '\n'));
        }
    }

    #[test]
    fn powershell_expands_nothing_of_a_name() {
        assert_eq!(for_powershell("$(x) `n “\u{7f}"), "\"`$(x) ``n `“$([char]127)\"");
    }

    #[test]
    fn a_path_is_no_flag() {
        assert_eq!(shell_path("--out".as_ref()), "./--out");
    }
}
