//! A small engine: one context, one framebuffer, and the cache.

use glow::HasContext;
use shadercache_compilers::driver::{Context, GlCompiler, Profile};
use shadercache_compilers::source::Input;
use shadercache_core::Miss;
use shadercache_core::programs::{Cached, CompileError, Outcome, ProgramCache};
use shadercache_metadata::Stage;

use crate::drivers::store;

pub const FRESH: Outcome = Outcome::Compiled { why: Miss::Absent, stored: Ok(()) };
const SIDE: i32 = 16;

pub struct Engine {
    pub gl: glow::Context,
    pub compiler: GlCompiler,
    pub cache: ProgramCache,
    pub context: Context,
}

pub fn vertex_and_fragment(vertex: &str, fragment: &str) -> Input {
    Input::from_texts(&[(Stage::Vertex, vertex), (Stage::Fragment, fragment)])
}

impl Engine {
    /// Attribute 3 holds a triangle that covers the framebuffer.
    pub fn new(profile: Profile) -> Self {
        let context = Context::new(profile).unwrap();
        let corners = [-1f32, -1.0, 3.0, -1.0, -1.0, 3.0].map(f32::to_le_bytes);
        // SAFETY: the context is current for as long as the engine is used.
        unsafe {
            let gl = glow::Context::from_loader_function_cstr(|name| context.proc_address(name));
            let target = gl.create_renderbuffer().ok();
            gl.bind_renderbuffer(glow::RENDERBUFFER, target);
            gl.renderbuffer_storage(glow::RENDERBUFFER, glow::RGBA8, SIDE, SIDE);
            gl.bind_framebuffer(glow::FRAMEBUFFER, gl.create_framebuffer().ok());
            gl.framebuffer_renderbuffer(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, glow::RENDERBUFFER, target);
            gl.viewport(0, 0, SIDE, SIDE);
            gl.bind_vertex_array(gl.create_vertex_array().ok());
            gl.bind_buffer(glow::ARRAY_BUFFER, gl.create_buffer().ok());
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, corners.as_flattened(), glow::STATIC_DRAW);
            gl.vertex_attrib_pointer_f32(3, 2, glow::FLOAT, false, 0, 0);
            gl.enable_vertex_attrib_array(3);
            let compiler = GlCompiler::new(|name| context.proc_address(name)).unwrap();
            Self { cache: ProgramCache::new(&store(), compiler.label()), gl, compiler, context }
        }
    }

    /// Also checks that the cache leaves no GL error behind, and makes the program current.
    pub fn get(&self, input: &Input) -> Result<Cached<u32>, CompileError> {
        let result = self.cache.get_or_compile(&self.compiler, input);
        self.assert_no_error();
        if let Ok(cached) = &result {
            // SAFETY: the program is linked.
            unsafe { self.gl.use_program(Some(glow::NativeProgram(cached.loaded.try_into().unwrap()))) };
        }
        result
    }

    pub fn assert_no_error(&self) {
        // SAFETY: the context is current.
        assert_eq!(unsafe { self.gl.get_error() }, glow::NO_ERROR);
    }

    pub fn draw(&self, primitive: u32) -> Vec<[u8; 4]> {
        let mut pixels = vec![[0; 4]; (SIDE * SIDE) as usize];
        // SAFETY: there is room for the framebuffer.
        unsafe {
            self.gl.clear(glow::COLOR_BUFFER_BIT);
            self.gl.draw_arrays(primitive, 0, 3);
            let into = glow::PixelPackData::Slice(Some(pixels.as_flattened_mut()));
            self.gl.read_pixels(0, 0, SIDE, SIDE, glow::RGBA, glow::UNSIGNED_BYTE, into);
        }
        self.assert_no_error();
        pixels
    }

    /// What the first vertex leaves in two transform feedback buffers that start full of -1.
    pub fn capture(&self) -> [[f32; 6]; 2] {
        let (gl, target) = (&self.gl, glow::TRANSFORM_FEEDBACK_BUFFER);
        // SAFETY: each buffer is mapped for the 24 bytes that it has.
        let captured = unsafe {
            let buffers = [0, 1].map(|binding| {
                let buffer = gl.create_buffer().ok();
                gl.bind_buffer_base(target, binding, buffer);
                gl.buffer_data_u8_slice(target, [(-1f32).to_le_bytes(); 6].as_flattened(), glow::STREAM_READ);
                buffer
            });
            gl.begin_transform_feedback(glow::POINTS);
            gl.draw_arrays(glow::POINTS, 0, 1);
            gl.end_transform_feedback();
            buffers.map(|buffer| {
                gl.bind_buffer(target, buffer);
                gl.map_buffer_range(target, 0, 24, glow::MAP_READ_BIT).cast::<[f32; 6]>().read_unaligned()
            })
        };
        self.assert_no_error();
        captured
    }
}

/// Runs `observe` on a fresh link, then on a new context on the restored program. Both must agree.
pub fn fresh_and_restored<T: PartialEq + std::fmt::Debug>(
    profile: Profile,
    input: &Input,
    observe: impl Fn(&Engine, &Cached<u32>) -> T,
) -> T {
    let [fresh, restored] = [FRESH, Outcome::Hit].map(|expected| {
        let engine = Engine::new(profile);
        let cached = engine.get(input).unwrap();
        assert_eq!(cached.outcome, expected);
        (observe(&engine, &cached), cached.program)
    });
    assert_eq!(fresh, restored);
    restored.0
}
