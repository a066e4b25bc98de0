//! The metadata of a program that the driver has linked.

use shadercache_metadata::link::{Reflection, assemble};
use shadercache_metadata::{ApiState, Dialect, Fact, LinkedStage, Program, Stage, StageSet, Type};

use super::gl::ProgramObject;
use super::glsl::Unit;
use super::{annotate, reflect};
use crate::source::Version;

/// Never fails: what neither the driver nor the source tells is marked unknown.
pub fn describe(
    object: &ProgramObject,
    texts: &[(Stage, String)],
    units: Option<&[(Stage, Unit)]>,
    state: &ApiState,
) -> Program {
    let features = &object.gl.features;
    let stages: StageSet = texts.iter().map(|(stage, _)| *stage).collect();
    let versions = texts.iter().map(|(_, text)| Version::of(text).unwrap_or(Version::oldest(features.es)));
    let version = versions.max_by_key(|version| version.number);
    let dialect = if version.is_some_and(Version::is_es) { Dialect::Es } else { Dialect::Desktop };
    let glsl_version = version.map(|version| version.number.into()).into();

    let described = reflect::reflect(object, stages).and_then(|mut reflection| {
        if !features.bindless() {
            let opaque = reflection
                .uniforms
                .iter_mut()
                .filter(|uniform| matches!(uniform.ty, Type::Sampler(_) | Type::Image(_)));
            opaque.for_each(|uniform| uniform.bindless = Fact::Known(false));
        }
        if let Some(units) = units {
            annotate::annotate(&mut reflection, units);
        }
        assemble(Reflection { dialect, glsl_version, ..reflection }, state).ok()
    });
    described.unwrap_or_else(|| Program {
        dialect,
        glsl_version,
        separable: state.separable,
        bindings: state.bindings.clone(),
        stages: stages.iter().map(|stage| LinkedStage { stage, ..LinkedStage::default() }).collect(),
        interface_unknown: true,
        ..Program::default()
    })
}
