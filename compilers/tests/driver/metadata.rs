//! What the driver and the source tell about a program.

use std::sync::Arc;

use shadercache_compilers::driver::Profile;
use shadercache_compilers::source::Input;
use shadercache_metadata::Fact::{Known, Unknown};
use shadercache_metadata::*;

use crate::drivers::{Driver, on, on_both, role, run};
use crate::engine::{Engine, fresh_and_restored, vertex_and_fragment};

const VERTEX: &str = "#version 450\nvoid main() { gl_Position = vec4(0); }";

fn linked(input: &Input) -> Arc<Program> {
    fresh_and_restored(Profile::Core, input, |_, cached| cached.program.clone())
}

fn fragment_layout(program: &Program) -> Fact<FragmentLayout> {
    match program.stage(Stage::Fragment).unwrap().info.layout {
        Known(Layout::Fragment(layout)) => Known(layout),
        _ => Unknown,
    }
}

#[test]
fn a_compute_program_has_its_values_tables_and_blocks() {
    let compute = "#version 450
        layout(local_size_x = 8, local_size_y = 2) in;
        const int BASE = 2 * (4 + 1);
        struct Pair { float a; vec2 b[2]; };
        layout(location = 3) uniform double weights[2] = double[](0.5, 2.0);
        layout(location = BASE) uniform Pair unused[2];
        layout(binding = 4) uniform sampler2D maps[2];
        layout(binding = 1, r32f) writeonly restrict uniform image2D target;
        layout(binding = 2, offset = 4) uniform atomic_uint count;
        layout(std140, binding = 3) uniform Camera { float near; layout(row_major) mat4 view; } camera;
        layout(std430, binding = 5) readonly buffer Particles { uint first; Pair pairs[]; };
        void main() {
            float sum = float(weights[0] + weights[1]) + camera.view[0][1] + pairs[first].a + atomicCounterIncrement(count);
            imageStore(target, ivec2(0), sum * (textureLod(maps[0], vec2(0), 0) + textureGather(maps[1], vec2(0))));
        }";
    on_both(|| {
        let program = linked(&Input::from_texts(&[(Stage::Compute, compute)]));
        let (stage, uniform) = (&program.stages[0], |name| program.uniform(name).unwrap());
        assert!(matches!(stage.info.layout, Known(Layout::Workgroup(Workgroup { size: Some([8, 2, 1]), .. }))));
        assert_eq!((stage.info.usage.texture_gather, stage.info.usage.control_barrier), (Known(true), Known(false)));
        assert_eq!(
            (uniform("weights").location, &uniform("weights").default_value[..]),
            (Some(3), &[0, 0x3FE0_0000, 0, 0x4000_0000][..])
        );
        assert!(program.locations.contains(&LocationRange { first: 10, count: 6, uniform: None }));
        assert_eq!(stage.samplers.iter().map(|slot| slot.unit).collect::<Vec<_>>(), [Some(4), Some(5)]);
        assert_eq!(
            stage.images,
            [ImageSlot { unit: Some(1), access: Known([Memory::WriteOnly, Memory::Restrict].into_iter().collect()) }]
        );
        assert_eq!(uniform("target").format, Known(Some(ImageFormat::R32f)));
        assert_eq!((program.atomic_buffers[0].binding, uniform("count").offset), (2, Some(4)));
        assert_eq!((uniform("Camera.view").offset, uniform("Camera.view").row_major), (Some(16), true));
        assert_eq!((program.storage_blocks[0].binding, program.storage_blocks[0].writable), (5, Known(false)));
        assert_eq!(
            (uniform("pairs[0].a").top_level_array_stride, uniform("pairs[0].a").memory),
            (24, Known(Memory::ReadOnly.into()))
        );
    });
}

#[test]
fn fragment_flags_follow_the_drivers_macros() {
    let fragment = "#version 450
        #if defined(GL_ARB_gpu_shader5) && !defined(GL_ES) && __VERSION__ == 450
        layout(early_fragment_tests) in;
        #endif
        #ifdef GL_NO_such_extension
        layout(depth_less) out float gl_FragDepth;
        #endif
        #define UPSIDE_DOWN(name) layout(origin_upper_left) in vec4 name
        UPSIDE_DOWN(gl_FragCoord);
        out vec4 colour;
        void main() { colour = gl_FragCoord * gl_SampleID; /* discard; */ }";
    on_both(|| {
        let program = linked(&vertex_and_fragment(VERTEX, fragment));
        let layout = fragment_layout(&program).known().unwrap();
        assert_eq!([layout.early_fragment_tests, layout.origin_upper_left, layout.sample_shading], [Known(true); 3]);
        assert_eq!(
            [layout.pixel_center_integer, layout.dual_source, program.stages[1].info.usage.discard],
            [Known(false); 3]
        );
        assert_eq!(layout.depth_layout, Known(None));
    });
}

#[test]
fn subroutines_keep_their_indices_types_and_locations() {
    let fragment = "#version 450
        subroutine float Light();
        subroutine float Fog();
        layout(index = 7) subroutine(Light, Fog) float none() { return 0; }
        layout(index = 0) subroutine(Light) float full() { return 1; }
        layout(location = 2) subroutine uniform Light lights[2];
        subroutine uniform Fog fog;
        out float shade;
        void main() { shade = lights[0]() + lights[1]() + fog(); }";
    on_both(|| {
        let program = linked(&vertex_and_fragment(VERTEX, fragment));
        let none = program.stages[1].subroutines.iter().find(|function| function.name == "none").unwrap();
        assert_eq!((none.index, &none.types), (7, &Known(vec!["Light".into(), "Fog".into()])));
        let lights = program.uniform("lights").unwrap();
        assert_eq!(
            (lights.location, lights.array_elements, lights.ty.to_string()),
            (Some(2), 2, "subroutine Light".into())
        );
        let compatible = |name| {
            &program.stages[1]
                .subroutine_uniforms
                .iter()
                .find(|entry| program.uniforms[entry.uniform].name == name)
                .unwrap()
                .compatible
        };
        assert_eq!(compatible("fog"), &[7]);
    });
}

/// Mesa lists such a counter twice in its buffer, which once left the whole interface unknown.
#[test]
fn a_counter_that_two_stages_share_is_one_record() {
    let counter = "#version 450\nlayout(binding = 1) uniform atomic_uint seen;";
    let vertex = format!("{counter} void main() {{ gl_Position = vec4(atomicCounterIncrement(seen)); }}");
    let fragment = format!("{counter} out uint count; void main() {{ count = atomicCounter(seen); }}");
    on_both(|| {
        let program = linked(&vertex_and_fragment(&vertex, &fragment));
        assert_eq!((program.atomic_buffers[0].counters.len(), program.uniform("seen").unwrap().opaque.len()), (1, 2));
    });
}

#[test]
fn a_source_that_our_parser_gives_up_on_still_links() {
    let nested: String = (1..40).map(|depth| format!("struct S{depth} {{ S{} inner; }};", depth - 1)).collect();
    let fragment = format!(
        "#version 450\nstruct S0 {{ float x; }}; {nested}
        layout(rgba8) uniform image2D picture; out vec4 colour; void main() {{ colour = imageLoad(picture, ivec2(0)); }}"
    );
    on_both(|| {
        let program = linked(&vertex_and_fragment(VERTEX, &fragment));
        let picture = program.uniform("picture").unwrap();
        assert!(picture.location.is_some() && !program.interface_unknown);
        assert_eq!((picture.memory, picture.format, fragment_layout(&program)), (Unknown, Unknown, Unknown));
    });
}

#[test]
fn a_context_without_interface_queries_still_caches() {
    if role().is_none() {
        let folder = tempfile::tempdir().unwrap();
        return Driver::System
            .child("ES 3.0", folder.path())
            .iter_mut()
            .for_each(|child| run(child.env("MESA_GLES_VERSION_OVERRIDE", "3.0")));
    }
    let input = vertex_and_fragment("uniform vec4 at; void main() { gl_Position = at; }", "void main() {}");
    let program = fresh_and_restored(Profile::Es, &input, |_, cached| cached.program.clone());
    assert_eq!((program.interface_unknown, program.dialect, program.glsl_version), (true, Dialect::Es, Known(100)));
}

#[test]
fn errors_and_warnings_come_with_their_lines() {
    on(&[Driver::System], || {
        let warned = linked(&vertex_and_fragment(
            VERTEX,
            "#version 450\nout float shade;\nvoid main() { float unset; shade = unset; }",
        ));
        assert!(warned.info_log.contains(":3(") && warned.info_log.contains("unset"), "{}", warned.info_log);
        let log = Engine::new(Profile::Core)
            .get(&vertex_and_fragment(VERTEX, "#version 450\n\n\nvoid main() { typo; }"))
            .unwrap_err()
            .log;
        assert!(log.contains(":4(") && log.contains("typo"), "{log}");
    });
}
