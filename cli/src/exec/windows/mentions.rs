//! The names of the files that a source could make a compiler read.

/// Every name after `#include` or `__has_include` and, for Slang, each file that an import may stand for.
/// It is an error if a macro could supply a name.
pub fn files(source: &[u8], is_slang: bool) -> Result<Vec<String>, &'static str> {
    if source.contains(&0) {
        return Err("has a source that is in UTF-16, or is no text");
    }
    let text = String::from_utf8_lossy(source).replace("\r\n", "\n").replace('\r', "\n").replace("\\\n", "");
    let (mut names, mut rest, mut is_after_hash) = (Vec::new(), &*text, false);
    while let Some(token) = next_token(&mut rest) {
        match token {
            "include" | "include_next" if is_after_hash => names.push(header_name(&mut rest).ok_or(BY_MACRO)?),
            "__has_include" | "__has_include_next" if skip_blanks(rest).starts_with('(') => {
                next_token(&mut rest);
                names.push(header_name(&mut rest).ok_or(BY_MACRO)?);
            }
            "import" | "__import" | "__include" | "implementing" | "require" if is_slang => {
                names.extend(module_name(rest).iter().flat_map(|module| module_files(module)));
            }
            _ => {}
        }
        is_after_hash = token == "#";
    }
    // The compiler may read such a name in another encoding.
    if names.iter().any(|name| name.contains('\u{fffd}')) {
        Err("names a file in an unknown encoding")
    } else {
        Ok(names)
    }
}

const BY_MACRO: &str = "has a source that names an include by a macro";

fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        text = match text.get(..2) {
            Some("//") => text.split_once('\n').map_or("", |(_, rest)| rest),
            Some("/*") => text[2..].split_once("*/").map_or("", |(_, rest)| rest),
            _ => return text,
        };
    }
}

/// A word, a string, or any other character. A string ends with its line at the latest.
fn next_token<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let (text, is_in_word) = (skip_blanks(rest), |c: char| c.is_alphanumeric() || c == '_');
    let mut is_escaped = false;
    let ends_string = |c: char| {
        let ends = c == '\n' || c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        ends
    };
    let len = match text.chars().next()? {
        '"' => text[1..].find(ends_string).map_or(text.len(), |at| at + 2),
        first if is_in_word(first) => text.find(|c| !is_in_word(c)).unwrap_or(text.len()),
        first => first.len_utf8(),
    };
    *rest = &text[len..];
    Some(&text[..len])
}

fn header_name(rest: &mut &str) -> Option<String> {
    let text = skip_blanks(rest);
    let close = if text.starts_with('"') { '"' } else { '>' };
    let (name, after) = text.strip_prefix(['"', '<'])?.split_once([close, '\n'])?;
    *rest = after;
    Some(name.into())
}

/// A string, or words with dots between them.
fn module_name(mut rest: &str) -> Option<String> {
    if skip_blanks(rest).starts_with('"') {
        return header_name(&mut rest);
    }
    let mut name =
        next_token(&mut rest).filter(|word| word.starts_with(|c: char| c.is_alphabetic() || c == '_'))?.to_owned();
    while next_token(&mut rest) == Some(".") {
        name = name + "/" + next_token(&mut rest)?;
    }
    Some(name)
}

/// Slang tries hyphens for underscores, and takes a compiled module in place of its source.
fn module_files(module: &str) -> Vec<String> {
    let stem = module.strip_suffix(".slang").unwrap_or(module);
    let endings = ["", ".slang", ".slang-module"];
    let spellings = [stem.to_owned(), stem.replace('_', "-")];
    spellings.iter().flat_map(|stem| endings.map(|ending| format!("{stem}{ending}"))).collect()
}

#[cfg(test)]
mod tests {
    use super::files;

    #[test]
    fn every_mention_counts_except_in_comments_and_strings() {
        let source = "#if 0\n # /* x */ inc\\\r\nlude \"a\\b.h\"\n#endif\nf(\"\\\"/*\");\n#include <c//d.h>\n\
                      // #include \"no\"\n/* #include NO */\n#if __has_include ( \"e.h\" )\nint include;";
        assert_eq!(files(source.as_bytes(), false).unwrap(), ["a\\b.h", "c//d.h", "e.h"]);
    }

    #[test]
    fn an_import_stands_for_several_files() {
        let names = files(b"import my_lib . light; __include \"part.slang\";", true).unwrap();
        let wanted = ["my_lib/light.slang", "my-lib/light.slang-module", "part.slang"];
        assert!(wanted.iter().all(|name| names.contains(&name.to_string())), "{names:?}");
    }

    #[test]
    fn what_cannot_be_read_off_is_refused() {
        for source in [&b"#include NAME"[..], b"#if __has_include(NAME)", b"#\0i\0", b"#include \"caf\xe9.h\""] {
            assert!(files(source, false).is_err());
        }
    }
}
