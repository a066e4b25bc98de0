//! Programs that between them use every table.

use crate::declare::*;

pub fn graphics() -> Program {
    let light =
        Type::structure("Light", [("colour", VEC4), ("shadow", Type::Sampler(Target { shadow: true, ..FLAT_2D }))]);
    let matrix = Type::Numeric(Numeric { rows: 4, columns: 4, stride: 16, ..Default::default() });
    let camera = Struct {
        packing: Fact::Known(Packing::Std140),
        ..laid_out("Camera", [(0, "view", matrix), (64, "time", FLOAT)])
    };
    let particle = laid_out("Particle", [(0, "at", VEC4), (16, "ages", strided(FLOAT, 2, 4))]);
    let particles =
        laid_out("Particles", [(0, "count", Type::scalar(Base::Uint)), (16, "all", strided(particle, 0, 32))]);
    let camera = BlockDeclaration { binding: Some(1), ..block(BlockKind::Uniform, "camera", camera) };
    let surface = interface_block("Surface", [("uv", VEC2), ("depth", DOUBLE)]);
    let vertex = Unit {
        label: "scene.vert".into(),
        uniforms: vec![uniform_at(2, "model", MAT4), unused(uniform_at(7, "spare", VEC2.array(2)))],
        blocks: vec![camera.clone(), block(BlockKind::Storage, "", particles)],
        inputs: vec![varying_at(0, "position", VEC4), varying("gl_VertexID", Type::scalar(Base::Int))],
        outputs: vec![
            captured(0, 0, varying("gl_Position", VEC4)),
            captured(2, 8, varying_at(1, "surface", surface.into())),
        ],
        ..unit(Stage::Vertex)
    };
    let fragment = Unit {
        label: "scene.frag".into(),
        qualifiers: Qualifiers { early_fragment_tests: true, ..Default::default() },
        usage: Usage { discard: Fact::Known(true), ..Default::default() },
        uniforms: vec![
            bound(3, "lights", light.array(2)),
            UniformDeclaration { initializer: Some(vec![0.5f32.to_bits(), 0]), ..uniform("fog", VEC2) },
            UniformDeclaration { bindless: Some(true), ..uniform("decal", SAMPLER) },
            UniformDeclaration {
                memory: Memory::WriteOnly.into(),
                format: Some(ImageFormat::Rgba8),
                ..bound(1, "heat", IMAGE)
            },
            UniformDeclaration { offset: 4, ..bound(2, "drawn", Type::AtomicCounter) },
            uniform("shade", subroutine_type("Shade")),
        ],
        blocks: vec![camera],
        outputs: vec![varying_at(0, "colour", VEC4)],
        subroutines: vec![function("matte", None, "Shade"), function("glossy", Some(5), "Shade")],
        ..unit(Stage::Fragment)
    };
    let mut state = ApiState::default();
    state.bindings.attribute_locations.insert("position".into(), 0);
    let mut program = link(&[vertex, fragment], &state, &Limits::default()).unwrap();
    program.info_log = "warning: `spare` is never used\n".into();
    program.binary = Some(ProgramBinary { format: 0x875F, data: b"machine code".to_vec().into() });
    program.stages[0].binary = vec![3, 2, 0x23, 7].into();
    program.stages[1].driver_section = b"private".to_vec().into();
    program
}

pub fn vulkan() -> Program {
    let in_set = |set, uniform| UniformDeclaration { set, ..uniform };
    let cells = laid_out("Grid", [(0, "cells", strided(laid_out("Cell", [(0, "heat", FLOAT)]), 1 << 24, 4))]);
    let compute = Unit {
        dialect: Dialect::Vulkan,
        qualifiers: Qualifiers {
            local_size: Some([8, 8, 1]),
            local_size_ids: [Some(0), None, None],
            ..Default::default()
        },
        uniforms: vec![
            in_set(1, bound(0, "textures", Type::Texture(FLAT_2D).array(0))),
            unused(bound(3, "nearest", Type::SamplerState)),
            bound(2, "scene", Type::AccelerationStructure),
        ],
        blocks: vec![
            BlockDeclaration { binding: Some(1), ..block(BlockKind::Storage, "grids", Type::from(cells).array(2)) },
            block(BlockKind::PushConstant, "", laid_out("Push", [(0, "origin", VEC2), (8, "step", FLOAT)])),
        ],
        specialization_constants: vec![SpecializationConstant {
            name: "width".into(),
            id: 0,
            base: Base::Uint,
            default_bits: 8,
        }],
        ..unit(Stage::Compute)
    };
    link(&[compute], &ApiState::default(), &Limits::default()).unwrap()
}

/// Compares with a file in `tests/golden`, or rewrites it when `BLESS` is set.
#[track_caller]
pub fn assert_golden(name: &str, actual: &[u8]) {
    let path = format!("{}/tests/golden/{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(&path, actual).unwrap();
    }
    let expected = std::fs::read(path).unwrap();
    assert!(actual == expected, "{name} differs; it is now:\n{}", String::from_utf8_lossy(actual));
}
