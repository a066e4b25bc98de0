//! An engine's use of the cache: get a linked GL program with its metadata, and draw with it.
//!
//! Run `cargo run -p shadercache-compilers --example triangle` twice. The second run hits.
#![allow(unsafe_code)]

use std::error::Error;

use glow::HasContext;
use shadercache_compilers::driver::{Context, GlCompiler, Profile};
use shadercache_compilers::source::Input;
use shadercache_core::programs::ProgramCache;
use shadercache_core::{Options, Store};
use shadercache_metadata::Stage;

const VERTEX: &str = "#version 330 core
uniform float scale;
out float height;
void main() {
    height = gl_VertexID == 1 ? 1.0 : 0.0;
    gl_Position = vec4(vec2(gl_VertexID - 1, 2.0 * height - 1.0) * scale, 0.0, 1.0);
}";

const FRAGMENT: &str = "#version 330 core
in float height;
out vec4 colour;
void main() { colour = vec4(0.25 + 0.75 * height); }";

const WIDTH: i32 = 48;
const HEIGHT: i32 = 14;

fn main() -> Result<(), Box<dyn Error>> {
    // An engine has its own context, from SDL, GLFW or glutin.
    let context = Context::new(Profile::Core)?;

    // SAFETY: the context stays current, and this is its own function loader.
    let compiler = unsafe { GlCompiler::new(|name| context.proc_address(name))? };
    let cache = ProgramCache::new(&Store::open(&Options::default()), compiler.label());
    let mut input = Input::from_texts(&[(Stage::Vertex, VERTEX), (Stage::Fragment, FRAGMENT)]);
    input.state.bindings.frag_data_locations.insert("colour".into(), 0);
    let cached = cache.get_or_compile(&compiler, &input)?;
    let scale = cached.program.uniform("scale").and_then(|scale| scale.location).ok_or("no scale")?;

    for row in draw(&context, cached.loaded, scale)?.chunks(WIDTH as usize).rev() {
        let shades = row.iter().map(|&red| char::from(b" .:+*#@@"[usize::from(red / 32)]));
        println!("{}", shades.collect::<String>());
    }
    println!("{}: {}", compiler.label(), cached.outcome);
    Ok(())
}

/// Returns one byte for each pixel.
fn draw(context: &Context, program: u32, scale: u32) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut pixels = vec![0; (WIDTH * HEIGHT) as usize];
    // SAFETY: the context is current, and `pixels` has room for the framebuffer.
    unsafe {
        let gl = glow::Context::from_loader_function_cstr(|name| context.proc_address(name));
        let target = Some(gl.create_renderbuffer()?);
        gl.bind_renderbuffer(glow::RENDERBUFFER, target);
        gl.renderbuffer_storage(glow::RENDERBUFFER, glow::R8, WIDTH, HEIGHT);
        gl.bind_framebuffer(glow::FRAMEBUFFER, Some(gl.create_framebuffer()?));
        gl.framebuffer_renderbuffer(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, glow::RENDERBUFFER, target);
        gl.bind_vertex_array(Some(gl.create_vertex_array()?));
        gl.viewport(0, 0, WIDTH, HEIGHT);
        gl.clear(glow::COLOR_BUFFER_BIT);
        gl.use_program(Some(glow::NativeProgram(program.try_into()?)));
        gl.uniform_1_f32(Some(&glow::NativeUniformLocation(scale)), 0.9);
        gl.draw_arrays(glow::TRIANGLES, 0, 3);
        gl.read_pixels(
            0,
            0,
            WIDTH,
            HEIGHT,
            glow::RED,
            glow::UNSIGNED_BYTE,
            glow::PixelPackData::Slice(Some(&mut pixels)),
        );
    }
    Ok(pixels)
}
