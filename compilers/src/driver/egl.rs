//! A GL context with no window, through the system's EGL.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use super::functions::functions;
use super::{NoDriver, Profile};

type Handle = *mut c_void;

const NONE: i32 = 0x3038;
const EXTENSIONS: i32 = 0x3055;
const SURFACE_TYPE: i32 = 0x3033;
const RENDERABLE_TYPE: i32 = 0x3040;
const OPENGL_ES2_BIT: i32 = 0x4;
const OPENGL_BIT: i32 = 0x8;
const OPENGL_ES_API: u32 = 0x30A0;
const OPENGL_API: u32 = 0x30A2;
const MAJOR_VERSION: i32 = 0x3098;
const MINOR_VERSION: i32 = 0x30FB;
const PROFILE_MASK: i32 = 0x30FD;
const CORE_PROFILE_BIT: i32 = 0x1;
const PLATFORM_DEVICE: u32 = 0x313F;
const PLATFORM_SURFACELESS: u32 = 0x31DD;

functions! {
    struct Functions {
        bind_api = eglBindAPI(u32) -> u32;
        choose_config = eglChooseConfig(Handle, *const i32, *mut Handle, i32, *mut i32) -> u32;
        create_context = eglCreateContext(Handle, Handle, Handle, *const i32) -> Handle;
        destroy_context = eglDestroyContext(Handle, Handle) -> u32;
        current_context = eglGetCurrentContext() -> Handle;
        initialize = eglInitialize(Handle, *mut i32, *mut i32) -> u32;
        make_current = eglMakeCurrent(Handle, Handle, Handle, Handle) -> u32;
    }
    optional {
        platform_display = eglGetPlatformDisplayEXT(u32, Handle, *const i32) -> Handle;
        query_devices = eglQueryDevicesEXT(i32, *mut Handle, *mut i32) -> u32;
        device_string = eglQueryDeviceStringEXT(Handle, i32) -> *const c_char;
    }
}

/// A context of the system's GL driver that needs no window or display server.
pub struct Context {
    egl: &'static Egl,
    handle: Handle,
}

/// libEGL and its display. Both last as long as the process, since other code may share them.
struct Egl {
    functions: Functions,
    proc_address: unsafe extern "system" fn(*const c_char) -> *const c_void,
    display: Handle,
}

// SAFETY: EGL is thread-safe, and a display is only a name for something inside it.
unsafe impl Send for Egl {}
// SAFETY: as above.
unsafe impl Sync for Egl {}

impl Context {
    /// Creates a context of the highest version that `profile` has, and makes it current.
    pub fn new(profile: Profile) -> Result<Self, NoDriver> {
        static EGL: OnceLock<Result<Egl, NoDriver>> = OnceLock::new();
        let egl = EGL.get_or_init(|| Egl::open(|platforms| platforms)).as_ref().map_err(Clone::clone)?;
        Self::on(egl, profile)
    }

    fn on(egl: &'static Egl, profile: Profile) -> Result<Self, NoDriver> {
        let (api, renderable, versions): (_, _, &[&[i32]]) = match profile {
            Profile::Compatibility => (OPENGL_API, OPENGL_BIT, &[&[NONE]]),
            Profile::Core => {
                (OPENGL_API, OPENGL_BIT, &[&[MAJOR_VERSION, 3, MINOR_VERSION, 2, PROFILE_MASK, CORE_PROFILE_BIT, NONE]])
            }
            Profile::Es => (OPENGL_ES_API, OPENGL_ES2_BIT, &[&[MAJOR_VERSION, 3, NONE], &[MAJOR_VERSION, 2, NONE]]),
        };
        let Egl { functions: f, display, .. } = egl;
        let wanted = [SURFACE_TYPE, 0, RENDERABLE_TYPE, renderable, NONE];
        // If none matches, the null config asks for a context without one.
        let (mut config, mut count) = (null_mut(), 0);
        // SAFETY: the display is initialised, each list ends in NONE, and there is room for one config.
        let handle = unsafe {
            (f.choose_config)(*display, wanted.as_ptr(), &mut config, 1, &mut count);
            let bound = (f.bind_api)(api) != 0;
            let create = |version: &&[i32]| (f.create_context)(*display, config, null_mut(), version.as_ptr());
            versions.iter().filter(|_| bound).map(create).find(|handle| !handle.is_null())
        };
        let context = Self { egl, handle: handle.ok_or(NoDriver::Context(profile))? };
        if context.make_current() { Ok(context) } else { Err(NoDriver::Context(profile)) }
    }

    /// Makes this the calling thread's context, and tells whether that worked.
    pub fn make_current(&self) -> bool {
        // SAFETY: the context is alive, and belongs to this display.
        self.is_current()
            || unsafe { (self.egl.functions.make_current)(self.egl.display, null_mut(), null_mut(), self.handle) != 0 }
    }

    /// The address of a GL function, or null.
    pub fn proc_address(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name is a C string.
        unsafe { (self.egl.proc_address)(name.as_ptr()) }
    }

    fn is_current(&self) -> bool {
        // SAFETY: the call has no preconditions.
        unsafe { (self.egl.functions.current_context)() == self.handle }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let Egl { functions: f, display, .. } = self.egl;
        // SAFETY: the context is alive until the last call.
        unsafe {
            if self.is_current() {
                (f.make_current)(*display, null_mut(), null_mut(), null_mut());
            }
            (f.destroy_context)(*display, self.handle);
        }
    }
}

/// An EGL platform, and the native display to open on it.
type Platform = (u32, Handle);

impl Egl {
    /// Opens the first platform that works, among those that `choose` keeps.
    fn open(choose: impl FnOnce(Vec<Platform>) -> Vec<Platform>) -> Result<Self, NoDriver> {
        let missing = |error: libloading::Error| {
            NoDriver::Library(std::error::Error::source(&error).unwrap_or(&error).to_string())
        };
        // SAFETY: this is the system's libEGL, whose functions have the types that EGL specifies.
        // It is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(libloading::Library::new("libEGL.so.1").map_err(missing)?));
            let proc_address: unsafe extern "system" fn(*const c_char) -> *const c_void =
                *library.get(c"eglGetProcAddress").map_err(missing)?;
            let functions = Functions::load(&mut |name| proc_address(name.as_ptr()))?;
            let platform_display = functions.platform_display.ok_or(NoDriver::Display)?;
            let display = choose(platforms(&functions))
                .into_iter()
                .map(|(platform, native)| platform_display(platform, native, null()))
                .find(|&display| !display.is_null() && (functions.initialize)(display, null_mut(), null_mut()) != 0);
            Ok(Self { display: display.ok_or(NoDriver::Display)?, functions, proc_address })
        }
    }
}

/// NVIDIA's devices come first: where Mesa is installed beside NVIDIA's driver, Mesa can answer
/// for the surfaceless platform with its software renderer.
fn platforms(functions: &Functions) -> Vec<Platform> {
    let mut platforms = vec![(PLATFORM_SURFACELESS, null_mut())];
    let (Some(query_devices), Some(device_string)) = (functions.query_devices, functions.device_string) else {
        return platforms;
    };
    let (mut devices, mut count) = ([null_mut(); 32], 0);
    // SAFETY: the array has room for as many devices as are asked for.
    unsafe { query_devices(devices.len() as i32, devices.as_mut_ptr(), &mut count) };
    let mut nvidia = 0;
    for &device in devices.iter().take(count as usize) {
        // SAFETY: EGL listed this device, and returns null or a static C string.
        let extensions = unsafe { device_string(device, EXTENSIONS).as_ref().map(|text| CStr::from_ptr(text)) };
        if extensions.is_some_and(|list| list.to_string_lossy().contains("EGL_NV_device_cuda")) {
            platforms.insert(nvidia, (PLATFORM_DEVICE, device));
            nvidia += 1;
        } else {
            platforms.push((PLATFORM_DEVICE, device));
        }
    }
    platforms
}

#[cfg(test)]
mod tests {
    use super::*;

    /// NVIDIA's EGL is reached this way, and Mesa lists its software renderer as a device too.
    #[test]
    fn the_device_platform_alone_gives_a_context() {
        let devices =
            |all: Vec<Platform>| all.into_iter().filter(|&(platform, _)| platform == PLATFORM_DEVICE).collect();
        match Egl::open(devices) {
            Ok(egl) => assert!(Context::on(Box::leak(Box::new(egl)), Profile::Core).unwrap().is_current()),
            Err(why) => shadercache_tests::skip(&format!("a GL driver ({why})")),
        }
    }
}
