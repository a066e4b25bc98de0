//! A stage's execution modes as GLSL's layout qualifiers.

use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode as Mode};
use shadercache_metadata::link::{FragCoord, Qualifiers};
use shadercache_metadata::{DepthLayout, DerivativeGroup, Interlock, Primitive, Spacing, Stage, Winding};

use super::module::Module;

const INPUTS: [(Mode, Primitive); 7] = [
    (Mode::InputPoints, Primitive::Points),
    (Mode::InputLines, Primitive::Lines),
    (Mode::InputLinesAdjacency, Primitive::LinesAdjacency),
    (Mode::Triangles, Primitive::Triangles),
    (Mode::InputTrianglesAdjacency, Primitive::TrianglesAdjacency),
    (Mode::Quads, Primitive::Quads),
    (Mode::Isolines, Primitive::Isolines),
];
const OUTPUTS: [(Mode, Primitive); 5] = [
    (Mode::OutputPoints, Primitive::Points),
    (Mode::OutputLineStrip, Primitive::LineStrip),
    (Mode::OutputTriangleStrip, Primitive::TriangleStrip),
    (Mode::OutputLinesEXT, Primitive::Lines),
    (Mode::OutputTrianglesEXT, Primitive::Triangles),
];
const SPACINGS: [(Mode, Spacing); 3] = [
    (Mode::SpacingEqual, Spacing::Equal),
    (Mode::SpacingFractionalEven, Spacing::FractionalEven),
    (Mode::SpacingFractionalOdd, Spacing::FractionalOdd),
];
const WINDINGS: [(Mode, Winding); 2] = [(Mode::VertexOrderCcw, Winding::Ccw), (Mode::VertexOrderCw, Winding::Cw)];
const DEPTHS: [(Mode, DepthLayout); 3] = [
    (Mode::DepthGreater, DepthLayout::Greater),
    (Mode::DepthLess, DepthLayout::Less),
    (Mode::DepthUnchanged, DepthLayout::Unchanged),
];
const INTERLOCKS: [(Mode, Interlock); 4] = [
    (Mode::PixelInterlockOrderedEXT, Interlock::PixelOrdered),
    (Mode::PixelInterlockUnorderedEXT, Interlock::PixelUnordered),
    (Mode::SampleInterlockOrderedEXT, Interlock::SampleOrdered),
    (Mode::SampleInterlockUnorderedEXT, Interlock::SampleUnordered),
];
const DERIVATIVES: [(Mode, DerivativeGroup); 2] = [
    (Mode::DerivativeGroupQuadsKHR, DerivativeGroup::Quads),
    (Mode::DerivativeGroupLinearKHR, DerivativeGroup::Linear),
];

pub(super) fn qualifiers(stage: Stage, module: &Module) -> Qualifiers {
    let has = |mode| module.mode(mode).is_some();
    let count = |mode| module.mode(mode)?.first().copied();
    let vertices = count(Mode::OutputVertices);
    let (local_size, local_size_ids) = workgroup(module).unzip();
    Qualifiers {
        output_vertices: vertices.filter(|_| stage == Stage::TessControl),
        max_vertices: vertices.filter(|_| stage != Stage::TessControl),
        max_primitives: count(Mode::OutputPrimitivesEXT),
        invocations: count(Mode::Invocations),
        input_primitive: present(module, &INPUTS).next(),
        output_primitive: present(module, &OUTPUTS).next(),
        spacing: present(module, &SPACINGS).next(),
        winding: present(module, &WINDINGS).next(),
        point_mode: has(Mode::PointMode),
        local_size,
        local_size_ids: local_size_ids.unwrap_or_default(),
        derivative_group: present(module, &DERIVATIVES).next(),
        frag_coord: (stage == Stage::Fragment).then(|| FragCoord {
            origin_upper_left: has(Mode::OriginUpperLeft),
            pixel_center_integer: has(Mode::PixelCenterInteger),
        }),
        depth_layout: present(module, &DEPTHS).next(),
        early_fragment_tests: has(Mode::EarlyFragmentTests),
        post_depth_coverage: has(Mode::PostDepthCoverage),
        interlocks: present(module, &INTERLOCKS).collect(),
        ..Qualifiers::default()
    }
}

fn present<T: Copy>(module: &Module, table: &[(Mode, T)]) -> impl Iterator<Item = T> {
    let rows = table.iter().filter(|(mode, _)| module.mode(*mode).is_some());
    rows.map(|&(_, value)| value)
}

/// The local size, and the specialization constants that override it.
fn workgroup(module: &Module) -> Option<([u32; 3], [Option<u32>; 3])> {
    let constant = module.built_in(BuiltIn::WorkgroupSize);
    let ids = constant.map(|id| module.operands(id));
    let Some(&[x, y, z]) = ids.or(module.mode(Mode::LocalSizeId)) else {
        return Some((module.mode(Mode::LocalSize)?.try_into().ok()?, [None; 3]));
    };
    let ids = [x, y, z];
    Some((
        ids.map(|id| module.default_value(id).unwrap_or(1)),
        ids.map(|id| module.decoration((id, None), Decoration::SpecId)),
    ))
}
