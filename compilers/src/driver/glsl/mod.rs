//! Reads from GLSL what GL cannot be asked about a linked program.
//!
//! The result counts only if the driver accepts the source, so nothing is checked here, and function
//! bodies are only searched for names. What cannot be read is unknown.

mod constant;
mod includes;
mod lookup;
mod parser;
mod tokens;
mod unit;

use std::sync::atomic::{AtomicBool, Ordering};

use shadercache_metadata::Stage;

use super::features::Features;
pub use includes::{request_includes, texts};
pub use lookup::{Path, Scope};
pub use unit::*;

/// Reads each text while `link` runs, with the macros that a driver with these features defines.
///
/// The reading has a thread of its own, so it adds little to a compile's delay, and a panic in the
/// preprocessor does not reach the caller.
pub fn read_during<T, E>(
    texts: &[(Stage, String)],
    features: &Features,
    link: impl FnOnce() -> Result<T, E>,
) -> Result<(T, Option<Units>), E> {
    let abandoned = AtomicBool::new(false);
    let read = |(stage, text): &(Stage, String)| {
        Some((*stage, parser::parse(&tokens::preprocess(text, features, &abandoned)?)?))
    };
    std::thread::scope(|scope| {
        let reader = std::thread::Builder::new()
            .stack_size(tokens::STACK_BYTES)
            .spawn_scoped(scope, || texts.iter().map(read).collect());
        let linked = link();
        abandoned.store(linked.is_err(), Ordering::Relaxed);
        let units = reader.ok().and_then(|reader| reader.join().ok()?);
        Ok((linked?, units))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<Unit> {
        let texts = [(Stage::Fragment, text.into())];
        let ((), units) = read_during(&texts, &Features::of_version("4.6"), || Ok::<_, ()>(())).unwrap();
        Some(units?.remove(0).1)
    }

    #[test]
    fn lengths_and_locations_are_constant_expressions() {
        let unit = read(
            "const uint N = 0x10u >> 2; layout(location = int(N) * -(1 - 010)) uniform vec4[N] a[2], b[max(1, 2)];",
        )
        .unwrap();
        let [_, a, b] = &unit.variables[..] else { panic!("{unit:?}") };
        assert_eq!((a.qualifiers.value("location"), a.locations()), (Some(28), Some(8)));
        assert_eq!((&b.lengths[..], b.locations()), (&[None, Some(4)][..], None));
    }

    #[test]
    fn no_nesting_overflows_the_stack() {
        let nest = |open: &str, close: &str, depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        let chain = |depth: usize| (0..depth).map(|n| format!("#define M{n} M{}\n", n + 1)).collect::<String>();
        for (depth, is_read) in [(200, true), (100_000, false)] {
            let texts = [
                format!("#if {}\n#endif\n", nest("(", ")", depth)),
                format!("#if {}\n#endif\n", nest("!", "", 20 * depth)),
                format!("#define F(x) x\nint a = {};", nest("F(", ")", depth)),
                format!("{}int M0;", chain(depth)),
                nest("struct { ", " a; } ", depth / 10).replace('1', "int") + ";",
            ];
            assert_eq!(texts.map(|text| read(&text).is_some()), [is_read; 5]);
        }
        assert!(read(&format!("{}int M0;", chain(8000))).is_some());
        read(&format!("#if {}\n#endif\n", nest("1 + ", "", 50_000)));
        read(&format!("{}{}", "#if 1\n".repeat(10_000), "#endif\n".repeat(10_000)));
    }
}
