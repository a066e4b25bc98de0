//! The `.shader_test` files of piglit and shader-db.

use std::sync::Arc;

use shadercache_metadata::Stage;

use super::file::Text;
use super::scan::leading_directive;
use super::text::lines;

const PASSTHROUGH: &str = "\
#if __VERSION__ >= 130
in
#else
attribute
#endif
vec4 piglit_vertex;
void main() { gl_Position = piglit_vertex; }
";

/// A file that holds a whole program in sections such as `[require]` and `[vertex shader]`.
#[derive(Debug)]
pub struct ShaderTest<'a> {
    sections: Vec<Section<'a>>,
}

#[derive(Debug)]
struct Section<'a> {
    title: &'a str,
    first_line: u32,
    body: &'a str,
}

impl<'a> ShaderTest<'a> {
    /// Splits a file into its sections.
    pub fn parse(text: &'a str) -> Self {
        let mut sections: Vec<Section> = Vec::new();
        let starts = memchr::memmem::find_iter(text.as_bytes(), "\n[").map(|at| at + 1);
        let (mut body_start, mut first_line) = (0, 1);
        for start in [0].into_iter().chain(starts) {
            let line = text[start..].split_inclusive('\n').next().unwrap_or("");
            let Some(title) = title(line) else { continue };
            if let Some(section) = sections.last_mut() {
                section.body = &text[body_start..start];
            }
            first_line += lines(&text[body_start..start]) + 1;
            body_start = start + line.len();
            sections.push(Section { title, first_line, body: &text[body_start..] });
        }
        Self { sections }
    }

    /// The lines of `[require]`, such as `GLSL >= 4.30`.
    pub fn requirements(&self) -> impl Iterator<Item = &'a str> {
        self.lines("require")
    }

    /// Whether `[test]` says that the link must fail.
    pub fn expects_link_error(&self) -> bool {
        self.lines("test").any(|line| line.starts_with("link error"))
    }

    pub(super) fn is_separable(&self) -> bool {
        self.requirements().any(|line| line.split_whitespace().eq(["SSO", "ENABLED"]))
    }

    /// The GLSL sections. One with no `#version` takes it from `[require]`.
    pub(super) fn shaders(&self) -> impl Iterator<Item = (Stage, Arc<Text>)> {
        let required = self.requirements().find_map(version);
        self.sections.iter().filter_map(move |section| {
            let (stage, body) = match section.title {
                "vertex shader passthrough" => (Stage::Vertex, PASSTHROUGH),
                title => (stage(title.strip_suffix(" shader")?)?, section.body),
            };
            let versioned = leading_directive(body).is_some_and(|first| first.name == "version")
                || body.lines().any(|line| line.trim_start().starts_with("#version"));
            let version = required.clone().filter(|_| !versioned);
            Some((stage, Text::section(body.into(), section.first_line, version)))
        })
    }

    fn lines(&self, title: &'static str) -> impl Iterator<Item = &'a str> {
        self.sections
            .iter()
            .filter(move |section| section.title == title)
            .flat_map(|section| section.body.lines().map(str::trim))
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
    }
}

fn title(line: &str) -> Option<&str> {
    let (title, _) = line.strip_prefix('[')?.split_once(']')?;
    // A line of GLSL can start with a subscript or an attribute.
    let known = title.contains(" shader")
        || title.starts_with("shader include")
        || title.ends_with(" program")
        || ["require", "test", "vertex data", "geometry layout"].contains(&title);
    known.then_some(title)
}

fn stage(name: &str) -> Option<Stage> {
    Some(match name {
        "vertex" => Stage::Vertex,
        "tessellation control" => Stage::TessControl,
        "tessellation evaluation" => Stage::TessEvaluation,
        "geometry" => Stage::Geometry,
        "fragment" => Stage::Fragment,
        "compute" => Stage::Compute,
        "task" => Stage::Task,
        "mesh" => Stage::Mesh,
        _ => return None,
    })
}

/// `GLSL ES >= 3.0` gives `300 es`.
fn version(requirement: &str) -> Option<String> {
    let (language, number) = requirement.strip_prefix("GLSL")?.split_once(">=")?;
    let (major, minor) = number.split_whitespace().next()?.split_once('.')?;
    let es = language.trim() == "ES" && major != "1";
    Some(format!("{major}{minor:0<2}{}", if es { " es" } else { "" }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_follows_from_the_requirement() {
        assert_eq!(version("GLSL >= 4.0").unwrap(), "400");
        assert_eq!(version("GLSL >= 1.50").unwrap(), "150");
        assert_eq!(version("GLSL ES >= 3.1").unwrap(), "310 es");
        assert_eq!(version("GLSL ES >= 1.00").unwrap(), "100");
        assert_eq!(version("GL >= 3.3"), None);
    }
}
