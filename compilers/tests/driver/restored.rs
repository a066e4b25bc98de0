//! A restored program behaves as a freshly linked one.

use std::ffi::c_void;
use std::time::Duration;

use glow::HasContext;
use shadercache_compilers::driver::Profile;
use shadercache_compilers::source::Input;
use shadercache_core::Miss;
use shadercache_core::programs::{Cached, Compiler, Outcome};
use shadercache_metadata::{Fact, Memory, Program, ProgramBinary, Stage, XfbMode};

use crate::drivers::{Driver, offers, on, on_both};
use crate::engine::{Engine, FRESH, fresh_and_restored, vertex_and_fragment};

const CORNERS: &str = "#version 430\nlayout(location = 3) in vec4 corner; void main() { gl_Position = corner; }";

/// A gradient in red and green, with the uniform `blue`.
fn gradient(version: &str) -> Input {
    let is_old = ["100", "110", "120"].contains(&version);
    let (input, output, varying) = if is_old { ("attribute", "varying", "varying") } else { ("in", "out", "in") };
    let precision = if ["110", "120"].contains(&version) { "" } else { "precision highp float;" };
    let colour = if is_old { "#define colour gl_FragColor" } else { "out vec4 colour;" };
    let mut input = vertex_and_fragment(
        &format!(
            "#version {version}\n{input} vec4 corner; {output} vec2 at; void main() {{ gl_Position = corner; at = corner.xy; }}"
        ),
        &format!(
            "#version {version}\n{precision}\n{colour}\n{varying} vec2 at; uniform float blue; void main() {{ colour = vec4(at * 0.5 + 0.5, blue, 1.0); }}"
        ),
    );
    input.state.bindings.attribute_locations.insert("corner".into(), 3);
    input
}

fn location(program: &Program, name: &str) -> glow::UniformLocation {
    glow::NativeUniformLocation(program.uniform(name).unwrap().location.unwrap())
}

fn draw_gradient(engine: &Engine, cached: &Cached<u32>) -> Vec<[u8; 4]> {
    // SAFETY: the program is current.
    unsafe { engine.gl.uniform_1_f32(Some(&location(&cached.program, "blue")), 0.2) };
    let pixels = engine.draw(glow::TRIANGLES);
    assert_eq!([pixels[0], pixels[255]], [[8, 8, 51, 255], [247, 247, 51, 255]]);
    pixels
}

#[test]
fn each_glsl_version_draws_the_same_pixels() {
    on_both(|| {
        let versions = [
            (Profile::Compatibility, &["110", "120", "130", "140", "450 compatibility"][..]),
            (Profile::Core, &["150", "330", "400", "410", "420", "430", "440", "450"]),
            (Profile::Es, &["100", "300 es", "310 es", "320 es"]),
        ];
        for (profile, versions) in versions.into_iter().filter(|(profile, _)| offers(*profile)) {
            versions.iter().for_each(|version| _ = fresh_and_restored(profile, &gradient(version), draw_gradient));
        }
    });
}

#[test]
fn glsl_460_draws_the_same_pixels() {
    on(&[Driver::Mesa26], || _ = fresh_and_restored(Profile::Core, &gradient("460"), draw_gradient));
}

#[test]
fn five_stages_with_initializers_and_a_subroutine_draw_the_same_pixels() {
    let control = "#version 430
        layout(vertices = 3) out;
        void main() {
            gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
            gl_TessLevelOuter = float[](2, 2, 2, 2);
            gl_TessLevelInner = float[](2, 2);
        }";
    let evaluation = "#version 430
        layout(triangles) in;
        void main() { gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord; }";
    let geometry = "#version 430
        layout(triangles) in;
        layout(triangle_strip, max_vertices = 3) out;
        uniform float green = 0.4;
        out float shade;
        void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; shade = green; EmitVertex(); } }";
    let fragment = "#version 430
        subroutine float Red();
        subroutine(Red) float dim() { return 0.2; }
        subroutine(Red) float bright() { return 0.8; }
        subroutine uniform Red red;
        in float shade;
        out vec4 colour;
        void main() { colour = vec4(red(), shade, 0, 1); }";
    on_both(|| {
        let stages = [Stage::Vertex, Stage::TessControl, Stage::TessEvaluation, Stage::Geometry, Stage::Fragment];
        let units: Vec<_> = stages.into_iter().zip([CORNERS, control, evaluation, geometry, fragment]).collect();
        let pixels = fresh_and_restored(Profile::Core, &Input::from_texts(&units), |engine, cached| {
            let functions = &cached.program.stage(Stage::Fragment).unwrap().subroutines;
            let bright = functions.iter().find(|function| function.name == "bright").unwrap().index;
            // SAFETY: this is the function's type, and the stage has one subroutine location.
            unsafe {
                let select = engine.context.proc_address(c"glUniformSubroutinesuiv");
                std::mem::transmute::<*const c_void, unsafe extern "system" fn(u32, i32, *const u32)>(select)(
                    glow::FRAGMENT_SHADER,
                    1,
                    &bright,
                );
            }
            engine.draw(glow::PATCHES)
        });
        assert_eq!(pixels, [[204, 102, 0, 255]; 256]);
    });
}

#[test]
fn transform_feedback_captures_the_same_values() {
    let program = |version: &str, [a, b]: [&str; 2], varyings: &[&str], mode| {
        let mut input = vertex_and_fragment(
            &format!(
                "#version {version}\n{a} out vec2 a; {b} out float b; void main() {{ a = vec2(1, 2); b = 3.0; gl_Position = vec4(0); }}"
            ),
            &format!("#version {version}\nvoid main() {{}}"),
        );
        input.state.xfb_varyings = varyings.iter().map(|&name| name.into()).collect();
        input.state.xfb_mode = mode;
        input
    };
    on_both(|| {
        let qualifiers =
            ["layout(xfb_buffer = 1, xfb_offset = 8) ", "layout(xfb_buffer = 0, xfb_offset = 4, xfb_stride = 24)"];
        let markers = ["b", "gl_SkipComponents2", "a", "gl_NextBuffer", "gl_Position"];
        const X: f32 = -1.0;
        let cases = [
            (
                Profile::Core,
                program("440", qualifiers, &["a"], XfbMode::Interleaved),
                [[X, 3., X, X, X, X], [X, X, 1., 2., X, X]],
                &[6, 4][..],
            ),
            (
                Profile::Core,
                program("400", ["", ""], &markers, XfbMode::Interleaved),
                [[3., X, X, 1., 2., X], [0., 0., 0., 0., X, X]],
                &[5, 4],
            ),
            (
                Profile::Core,
                program("400", ["", ""], &["b", "a"], XfbMode::Separate),
                [[3., X, X, X, X, X], [1., 2., X, X, X, X]],
                &[1, 2],
            ),
            (
                Profile::Es,
                program("300 es", ["", ""], &["b", "a"], XfbMode::Interleaved),
                [[3., 1., 2., X, X, X], [X; 6]],
                &[3],
            ),
        ];
        for (profile, input, expected, strides) in cases.into_iter().filter(|(profile, ..)| offers(*profile)) {
            let captured = fresh_and_restored(profile, &input, |engine, cached| {
                let buffers = &cached.program.xfb.as_ref().unwrap().buffers;
                assert_eq!(buffers.iter().map(|buffer| buffer.stride_dwords).collect::<Vec<_>>(), strides);
                engine.capture()
            });
            assert_eq!(captured, expected);
        }
    });
}

#[test]
fn a_binary_that_the_driver_rejects_is_replaced_unseen() {
    on_both(|| {
        let (engine, input) = (Engine::new(Profile::Core), gradient("330"));
        let good = engine.get(&input).unwrap().program;
        let ProgramBinary { format, data } = good.binary.clone().unwrap();
        let flipped = |at: usize| {
            (0..).zip(data.iter()).map(|(index, byte)| byte ^ u8::from(index == at)).collect::<Vec<_>>().into()
        };
        let spoiled = [
            (format, flipped(8)),
            (format, flipped(data.len() / 2)),
            (format, data[..10].to_vec().into()),
            (format + 1, data.clone()),
        ];
        for (format, data) in spoiled {
            let program = Program { binary: Some(ProgramBinary { format, data }), ..Program::clone(&good) };
            engine.cache.put(&engine.compiler.key(&input), &program, Duration::ZERO).unwrap();
            for expected in [Outcome::Compiled { why: Miss::Rejected, stored: Ok(()) }, Outcome::Hit] {
                let cached = engine.get(&input).unwrap();
                assert_eq!(cached.outcome, expected);
                draw_gradient(&engine, &cached);
            }
        }
    });
}

#[test]
fn each_piece_of_state_is_in_the_key_and_in_the_restored_program() {
    on_both(|| {
        let (engine, mut input) = (Engine::new(Profile::Core), gradient("140"));
        let mut change = |change: fn(&mut Input)| {
            change(&mut input);
            assert_eq!(engine.get(&input).unwrap().outcome, FRESH);
            engine.get(&input).unwrap().program
        };
        assert_eq!(change(|_| {}).inputs[0].location, Some(3));
        assert_eq!(
            change(|input| _ = input.state.bindings.attribute_locations.insert("corner".into(), 5)).inputs[0].location,
            Some(5)
        );
        assert_eq!(
            change(|input| _ = input.state.bindings.frag_data_indices.insert("colour".into(), 1)).outputs[0].index,
            Some(1)
        );
        change(|input| input.state.bindings = Default::default());
        assert_eq!(
            change(|input| _ = input.state.bindings.frag_data_locations.insert("colour".into(), 2)).outputs[0].location,
            Some(2)
        );
        assert!(change(|input| input.state.separable = true).separable);
        let restored = glow::NativeProgram(engine.get(&input).unwrap().loaded.try_into().unwrap());
        // SAFETY: the program is linked.
        assert_eq!(unsafe { engine.gl.get_program_parameter_i32(restored, glow::PROGRAM_SEPARABLE) }, 1);
    });
}

#[test]
fn state_that_gl_would_ignore_fails_the_link() {
    on_both(|| {
        let engine = Engine::new(Profile::Core);
        let log = |change: fn(&mut Input)| {
            let mut input = gradient("330");
            change(&mut input);
            engine.get(&input).unwrap_err().log
        };
        assert!(
            log(|input| _ = input.state.bindings.attribute_locations.insert("corner".into(), 99))
                .contains("`corner` asks for attribute location 99")
        );
        assert!(
            log(|input| _ = input.state.bindings.frag_data_locations.insert("gl_FragColor".into(), 0))
                .contains("built in")
        );
        assert!(
            log(|input| _ = input.state.bindings.frag_data_indices.insert("colour".into(), 2))
                .contains("blend index 2")
        );
        assert!(log(|input| input.state.xfb_varyings = vec!["gl_NextBuffer".into(); 9]).contains("asks for buffer 4"));
        assert!(
            log(|input| (input.state.xfb_varyings, input.state.xfb_mode) =
                (vec!["gl_NextBuffer".into()], XfbMode::Separate))
            .contains("interleaved")
        );
        assert!(log(|input| input.state.xfb_varyings = vec!["absent".into()]).contains("absent"));
    });
}

#[test]
fn bindless_programs_draw_the_same_pixels_on_zink() {
    let fragment = "#version 430
        #extension GL_ARB_bindless_texture : require
        layout(bindless_sampler) uniform sampler2D loose;
        layout(binding = 2) uniform sampler2D bound;
        layout(bindless_image, rgba8) readonly uniform image2D picture;
        uniform bool use_all;
        out vec4 colour;
        void main() {
            colour = texture(loose, vec2(0.5));
            if (use_all) colour += texture(bound, vec2(0.5)) + imageLoad(picture, ivec2(0));
        }";
    on(&[Driver::Zink], || {
        let pixels = fresh_and_restored(Profile::Core, &vertex_and_fragment(CORNERS, fragment), |engine, cached| {
            let stage = cached.program.stage(Stage::Fragment).unwrap();
            assert_eq!(
                (stage.samplers[0].unit, stage.bindless_samplers[0].unit, stage.images.len()),
                (Some(2), None, 0)
            );
            assert_eq!(stage.bindless_images[0].access, Fact::Known(Memory::ReadOnly.into()));
            use_texture_handle(engine, location(&cached.program, "loose"), [10, 20, 30, 40]);
            engine.draw(glow::TRIANGLES)
        });
        assert_eq!(pixels, [[10, 20, 30, 40]; 256]);
    });
}

fn use_texture_handle(engine: &Engine, location: glow::UniformLocation, texel: [u8; 4]) {
    let (gl, find) = (&engine.gl, |name| engine.context.proc_address(name));
    // SAFETY: these are the functions' types, and the texture is complete.
    unsafe {
        let get_handle =
            std::mem::transmute::<*const c_void, unsafe extern "system" fn(u32) -> u64>(find(c"glGetTextureHandleARB"));
        let make_resident = std::mem::transmute::<*const c_void, unsafe extern "system" fn(u64)>(find(
            c"glMakeTextureHandleResidentARB",
        ));
        let set =
            std::mem::transmute::<*const c_void, unsafe extern "system" fn(u32, u64)>(find(c"glUniformHandleui64ARB"));
        let texture = gl.create_texture().unwrap();
        gl.bind_texture(glow::TEXTURE_2D, Some(texture));
        gl.tex_storage_2d(glow::TEXTURE_2D, 1, glow::RGBA8, 1, 1);
        gl.tex_sub_image_2d(
            glow::TEXTURE_2D,
            0,
            0,
            0,
            1,
            1,
            glow::RGBA,
            glow::UNSIGNED_BYTE,
            glow::PixelUnpackData::Slice(Some(&texel)),
        );
        gl.bind_texture(glow::TEXTURE_2D, None);
        let handle = get_handle(texture.0.get());
        make_resident(handle);
        set(location.0, handle);
    }
}
