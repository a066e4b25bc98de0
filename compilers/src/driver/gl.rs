//! Safe calls on the current GL context.
//!
//! glow would not do: it cannot list a program's resources, read a 64-bit uniform or bind an indexed output, and it
//! panics where a function is missing.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;

use shadercache_metadata::{Base, ProgramBinary};

use super::features::Features;
use super::functions::functions;
use super::{NoDriver, enums as gl};

functions! {
    struct Functions {
        get_string = glGetString(u32) -> *const c_char;
        get_integer = glGetIntegerv(u32, *mut i32);
        create_shader = glCreateShader(u32) -> u32;
        shader_source = glShaderSource(u32, i32, *const *const c_char, *const i32);
        compile_shader = glCompileShader(u32);
        get_shader = glGetShaderiv(u32, u32, *mut i32);
        shader_log = glGetShaderInfoLog(u32, i32, *mut i32, *mut u8);
        delete_shader = glDeleteShader(u32);
        create_program = glCreateProgram() -> u32;
        attach_shader = glAttachShader(u32, u32);
        detach_shader = glDetachShader(u32, u32);
        bind_attribute = glBindAttribLocation(u32, u32, *const c_char);
        link_program = glLinkProgram(u32);
        get_program = glGetProgramiv(u32, u32, *mut i32);
        program_log = glGetProgramInfoLog(u32, i32, *mut i32, *mut u8);
        delete_program = glDeleteProgram(u32);
        uniform_float = glGetUniformfv(u32, i32, *mut c_void);
        uniform_int = glGetUniformiv(u32, i32, *mut c_void);
    }
    optional {
        get_string_at = glGetStringi(u32, u32) -> *const c_char;
        program_parameter = glProgramParameteri(u32, u32, i32);
        bind_output = glBindFragDataLocation(u32, u32, *const c_char);
        bind_output_indexed = glBindFragDataLocationIndexed(u32, u32, u32, *const c_char);
        bind_output_indexed_es = glBindFragDataLocationIndexedEXT(u32, u32, u32, *const c_char);
        xfb_varyings = glTransformFeedbackVaryings(u32, i32, *const *const c_char, u32);
        get_binary = glGetProgramBinary(u32, i32, *mut i32, *mut u32, *mut u8);
        set_binary = glProgramBinary(u32, u32, *const u8, i32);
        get_interface = glGetProgramInterfaceiv(u32, u32, u32, *mut i32);
        get_resource = glGetProgramResourceiv(u32, u32, u32, i32, *const u32, i32, *mut i32, *mut i32);
        resource_name = glGetProgramResourceName(u32, u32, u32, i32, *mut i32, *mut u8);
        resource_index = glGetProgramResourceIndex(u32, u32, *const c_char) -> u32;
        uniform_uint = glGetUniformuiv(u32, i32, *mut c_void);
        uniform_double = glGetUniformdv(u32, i32, *mut c_void);
        uniform_int64 = glGetUniformi64vARB(u32, i32, *mut c_void);
        uniform_uint64 = glGetUniformui64vARB(u32, i32, *mut c_void);
    }
}

/// The functions of a context that is current whenever they are called.
///
/// Each method is safe for the enumerators that this module's parent passes, and only where
/// [`Features`] says that the context has the function.
pub struct Gl {
    f: Functions,
    pub features: Features,
    /// A context is current on one thread.
    _thread: PhantomData<*const ()>,
}

/// A shader object, deleted when dropped.
pub struct Shader<'a> {
    gl: &'a Gl,
    id: u32,
}

/// A program object, deleted when dropped.
pub struct ProgramObject<'a> {
    pub gl: &'a Gl,
    id: u32,
}

impl Gl {
    /// # Safety
    /// As for `GlCompiler::new`.
    pub unsafe fn new(find: &mut dyn FnMut(&CStr) -> *const c_void) -> Result<Self, NoDriver> {
        // SAFETY: the caller's promise.
        let f = unsafe { Functions::load(find)? };
        let mut gl = Self { f, features: Features::of_version(""), _thread: PhantomData };
        gl.features = Features::of_version(&gl.string(gl::VERSION).ok_or(NoDriver::NotCurrent)?.to_string_lossy());
        gl.features.extensions = match gl.f.get_string_at.filter(|_| gl.features.version >= 30) {
            Some(string_at) => (0..gl.integer(gl::NUM_EXTENSIONS))
                // SAFETY: the index is in range, and the result is null or a C string.
                .filter_map(|index| unsafe { Some(CStr::from_ptr(string_at(gl::EXTENSIONS, index).as_ref()?)) })
                .map(|name| name.to_string_lossy().into())
                .collect(),
            None => gl
                .string(gl::EXTENSIONS)
                .unwrap_or_default()
                .to_string_lossy()
                .split_whitespace()
                .map(Into::into)
                .collect(),
        };
        Ok(gl)
    }

    pub fn string(&self, name: u32) -> Option<&CStr> {
        // SAFETY: the result is null, or a C string that lasts as long as the context.
        unsafe {
            let text = (self.f.get_string)(name);
            (!text.is_null()).then(|| CStr::from_ptr(text))
        }
    }

    /// A count or a limit.
    pub fn integer(&self, name: u32) -> u32 {
        let mut value = 0;
        // SAFETY: it has one value.
        unsafe { (self.f.get_integer)(name, &mut value) };
        value.max(0) as u32
    }

    pub fn binary_formats(&self) -> Vec<u32> {
        let count = if self.features.binaries() { self.integer(gl::NUM_PROGRAM_BINARY_FORMATS) } else { 0 };
        let mut formats = vec![0u32; count as usize];
        if count > 0 {
            // SAFETY: there is room for each format.
            unsafe { (self.f.get_integer)(gl::PROGRAM_BINARY_FORMATS, formats.as_mut_ptr().cast()) };
        }
        formats
    }

    /// An address in the code that answers GL calls.
    pub fn entry_point(&self) -> *const c_void {
        self.f.link_program as *const c_void
    }

    /// Starts a compile. `None` if the context has no such kind of shader.
    pub fn compile(&self, kind: u32, source: &str) -> Option<Shader<'_>> {
        let length = i32::try_from(source.len()).ok()?;
        // SAFETY: one string is passed, with its length.
        unsafe {
            let id = Some((self.f.create_shader)(kind)).filter(|&id| id != 0)?;
            (self.f.shader_source)(id, 1, &source.as_ptr().cast(), &length);
            (self.f.compile_shader)(id);
            Some(Shader { gl: self, id })
        }
    }

    pub fn create_program(&self) -> ProgramObject<'_> {
        // SAFETY: the call has no preconditions.
        ProgramObject { gl: self, id: unsafe { (self.f.create_program)() } }
    }
}

impl Shader<'_> {
    pub fn parameter(&self, name: u32) -> i32 {
        let mut value = 0;
        // SAFETY: each parameter of a shader has one value.
        unsafe { (self.gl.f.get_shader)(self.id, name, &mut value) };
        value
    }

    pub fn log(&self) -> String {
        // SAFETY: `read_text` passes a buffer with its size.
        read_text(self.parameter(gl::INFO_LOG_LENGTH), |size, length, text| unsafe {
            (self.gl.f.shader_log)(self.id, size, length, text)
        })
    }
}

impl Drop for Shader<'_> {
    fn drop(&mut self) {
        // SAFETY: the shader is ours.
        unsafe { (self.gl.f.delete_shader)(self.id) }
    }
}

impl ProgramObject<'_> {
    /// Gives the program to the caller.
    pub fn into_id(self) -> u32 {
        std::mem::ManuallyDrop::new(self).id
    }

    pub fn enable(&self, parameter: u32) -> Option<()> {
        // SAFETY: the call takes no pointer.
        unsafe { self.gl.f.program_parameter?(self.id, parameter, 1) };
        Some(())
    }

    pub fn bind_attribute(&self, name: &CStr, location: u32) {
        // SAFETY: the name is a C string.
        unsafe { (self.gl.f.bind_attribute)(self.id, location, name.as_ptr()) }
    }

    pub fn bind_output(&self, name: &CStr, location: u32, index: u32) -> Option<()> {
        let f = &self.gl.f;
        // SAFETY: the name is a C string.
        unsafe {
            match (self.gl.features.es, index) {
                (true, _) => f.bind_output_indexed_es?(self.id, location, index, name.as_ptr()),
                (false, 0) => f.bind_output?(self.id, location, name.as_ptr()),
                (false, _) => f.bind_output_indexed?(self.id, location, index, name.as_ptr()),
            }
        }
        Some(())
    }

    pub fn set_xfb_varyings(&self, names: &[CString], mode: u32) -> Option<()> {
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        // SAFETY: the list holds that many C strings.
        unsafe { self.gl.f.xfb_varyings?(self.id, names.len().try_into().ok()?, names.as_ptr(), mode) };
        Some(())
    }

    /// Links, and leaves no shader attached: the same state as after loading a binary.
    pub fn link(&self, shaders: &[Shader]) -> bool {
        // SAFETY: the calls take no pointer.
        unsafe {
            shaders.iter().for_each(|shader| (self.gl.f.attach_shader)(self.id, shader.id));
            (self.gl.f.link_program)(self.id);
            shaders.iter().for_each(|shader| (self.gl.f.detach_shader)(self.id, shader.id));
        }
        self.parameter(gl::LINK_STATUS) != 0
    }

    pub fn parameter(&self, name: u32) -> u32 {
        self.triple(name)[0]
    }

    /// A parameter with up to three values.
    pub fn triple(&self, name: u32) -> [u32; 3] {
        let mut values = [0u32; 3];
        // SAFETY: no parameter of a program has more than three values.
        unsafe { (self.gl.f.get_program)(self.id, name, values.as_mut_ptr().cast()) };
        values
    }

    pub fn log(&self) -> String {
        let size = self.parameter(gl::INFO_LOG_LENGTH) as i32;
        // SAFETY: `read_text` passes a buffer with its size.
        read_text(size, |size, length, text| unsafe { (self.gl.f.program_log)(self.id, size, length, text) })
    }

    pub fn binary(&self) -> Option<ProgramBinary> {
        let size = i32::try_from(self.parameter(gl::PROGRAM_BINARY_LENGTH)).ok()?;
        let (mut data, mut length, mut format) = (vec![0; size as usize], 0, 0);
        // SAFETY: the buffer has `size` bytes.
        unsafe { self.gl.f.get_binary?(self.id, size, &mut length, &mut format, data.as_mut_ptr()) };
        data.truncate(length as usize);
        (length > 0).then(|| ProgramBinary { format, data: data.into() })
    }

    /// `None` if the driver rejects the binary.
    pub fn set_binary(&self, binary: &ProgramBinary) -> Option<()> {
        // SAFETY: the bytes are passed with their length.
        unsafe {
            self.gl.f.set_binary?(self.id, binary.format, binary.data.as_ptr(), binary.data.len().try_into().ok()?)
        };
        (self.parameter(gl::LINK_STATUS) != 0).then_some(())
    }

    pub fn resource_count(&self, interface: u32) -> Option<u32> {
        let mut count = 0;
        // SAFETY: the parameter has one value.
        unsafe { self.gl.f.get_interface?(self.id, interface, gl::ACTIVE_RESOURCES, &mut count) };
        count.try_into().ok()
    }

    /// The first `count` values of a property, or `None` if the driver gives fewer.
    pub fn resource_values(&self, interface: u32, index: u32, property: u32, count: i32) -> Option<Vec<i32>> {
        let (mut values, mut length) = (vec![0; count.try_into().ok()?], 0);
        if count > 0 {
            // SAFETY: one property is passed, and the buffer has room for `count` values.
            unsafe {
                self.gl.f.get_resource?(
                    self.id,
                    interface,
                    index,
                    1,
                    &property,
                    count,
                    &mut length,
                    values.as_mut_ptr(),
                )
            };
        }
        (length == count).then_some(values)
    }

    pub fn resource_name(&self, interface: u32, index: u32) -> Option<String> {
        let (get, size) = (self.gl.f.resource_name?, self.resource_values(interface, index, gl::NAME_LENGTH, 1)?[0]);
        // SAFETY: `read_text` passes a buffer with its size.
        Some(read_text(size, |size, length, text| unsafe { get(self.id, interface, index, size, length, text) }))
    }

    pub fn resource_index(&self, interface: u32, name: &str) -> Option<u32> {
        let name = CString::new(name).ok()?;
        // SAFETY: the name is a C string.
        Some(unsafe { self.gl.f.resource_index?(self.id, interface, name.as_ptr()) }).filter(|&index| index != u32::MAX)
    }

    /// The words of the uniform at `location`, followed by zeros.
    pub fn uniform_words(&self, location: u32, base: Base) -> Option<[u32; 32]> {
        #[repr(align(8))]
        struct Words([u32; 32]);
        let f = &self.gl.f;
        let get = match base {
            Base::Double => f.uniform_double?,
            Base::Int64 => f.uniform_int64?,
            Base::Uint64 => f.uniform_uint64?,
            Base::Uint | Base::Uint16 | Base::Uint8 => f.uniform_uint?,
            Base::Int | Base::Int16 | Base::Int8 | Base::Bool => f.uniform_int,
            _ => f.uniform_float,
        };
        let mut words = Words([0; 32]);
        // SAFETY: the buffer can hold the largest type, a `dmat4`.
        unsafe { get(self.id, location.try_into().ok()?, words.0.as_mut_ptr().cast()) };
        Some(words.0)
    }
}

impl Drop for ProgramObject<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is ours.
        unsafe { (self.gl.f.delete_program)(self.id) }
    }
}

/// Calls `read` with a buffer's size, a place for the text's length, and the buffer.
fn read_text(size: i32, read: impl FnOnce(i32, *mut i32, *mut u8)) -> String {
    let mut buffer = vec![0; size.max(0) as usize];
    if size > 0 {
        read(size, null_mut(), buffer.as_mut_ptr());
    }
    CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy().into()
}
