//! Which stages link together, and each stage's units merged into one.

use super::error::Linked;
use super::varyings::Part;
use super::{Limits, Unit, agree};
use crate::*;

/// Checks the set of stages and their languages, and returns the dialect.
pub(super) fn check_combination(units: &[&Unit], state: &ApiState, limits: &Limits) -> Linked<Dialect> {
    let dialect = match agree::unanimous(units.iter().map(|unit| Some(unit.dialect))) {
        Ok(Some(dialect)) => dialect,
        Ok(None) if limits.compatibility_profile => return Ok(Dialect::Desktop),
        Ok(None) => refuse!(Stages, "program", "has no shaders, which only the compatibility profile allows"),
        Err((a, b)) => refuse!(Stages, "program", "mixes {a} and {b} shaders"),
    };
    let es = dialect == Dialect::Es;
    if let (true, Err((a, b))) = (es, agree::unanimous(units.iter().map(|unit| Some(unit.version)))) {
        refuse!(Stages, "#version", "is {a} in one ES shader and {b} in another");
    }
    let stages: StageSet = units.iter().map(|unit| unit.stage).collect();
    for stage in stages.iter() {
        let mesh_pipeline = matches!(stage, Stage::Task | Stage::Mesh);
        let suits = |other| match other {
            Stage::Task | Stage::Mesh | Stage::Fragment if mesh_pipeline => true,
            _ => other == stage || stage <= Stage::Fragment,
        };
        if let Some(other) = stages.iter().find(|&other| !suits(other)) {
            refuse!(Stages, shader(stage), "cannot be linked with a {}", shader(other));
        }
        if dialect != Dialect::Vulkan && stage > Stage::Mesh {
            refuse!(Stages, shader(stage), "needs Vulkan");
        }
    }
    if state.separable || dialect == Dialect::Vulkan {
        return Ok(dialect);
    }
    let needs = [
        (Stage::Geometry, Stage::Vertex, true),
        (Stage::TessControl, Stage::Vertex, true),
        (Stage::TessEvaluation, Stage::Vertex, true),
        (Stage::TessControl, Stage::TessEvaluation, true),
        (Stage::Task, Stage::Mesh, true),
        (Stage::TessEvaluation, Stage::TessControl, es),
        (Stage::Vertex, Stage::Fragment, es),
        (Stage::Mesh, Stage::Fragment, es),
        (Stage::Fragment, Stage::Vertex, es && !stages.contains(Stage::Mesh)),
    ];
    for (stage, needed, applies) in needs {
        if applies && stages.contains(stage) && !stages.contains(needed) {
            refuse!(Stages, shader(stage), "needs a {}, unless the program is separable", shader(needed));
        }
    }
    Ok(dialect)
}

pub(super) fn shader(stage: Stage) -> String {
    format!("{} shader", stage.long_name())
}

/// The units of one stage, as one.
pub(super) struct MergedStage<'u> {
    pub stage: Stage,
    pub units: &'u [&'u Unit],
    pub info: StageInfo,
    pub inputs: Vec<Part>,
    pub outputs: Vec<Part>,
}

impl MergedStage<'_> {
    pub fn version(&self) -> u32 {
        self.units.iter().map(|unit| unit.version).max().unwrap_or(0)
    }

    pub fn dialect(&self) -> Dialect {
        self.units[0].dialect
    }
}
