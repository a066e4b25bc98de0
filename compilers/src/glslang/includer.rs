//! Answers glslang's preprocessor when it reaches an `#include`.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::Arc;

use glslang_sys as sys;

use super::log::ONCE_WARNING;
use super::units::file_name;
use crate::source::{Text, Walk};

#[repr(C)]
struct Answer {
    name: *const c_char,
    text: *const u8,
    length: usize,
    entered: bool,
}

#[repr(C)]
pub(super) struct Host {
    context: *mut c_void,
    enter: unsafe extern "C" fn(*mut c_void, *const c_char, bool) -> Answer,
    leave: unsafe extern "C" fn(*mut c_void),
}

unsafe extern "C" {
    /// Parses or preprocesses `text`, which messages and debug information call `name`.
    pub(super) fn shadercache_glslang_read(
        shader: *mut sys::glslang_shader_t,
        text: *const c_char,
        name: *const c_char,
        limits: *const sys::glslang_resource_t,
        default_version: c_int,
        messages: u32,
        only_preprocess: bool,
        host: *const Host,
    ) -> bool;
}

pub(super) struct Includer<'a> {
    shader: *mut sys::glslang_shader_t,
    walk: Walk<'a>,
    debug_info: bool,
    /// How much of the shader's log has been searched for `#pragma once`.
    log_bytes: usize,
    /// The names and texts that glslang may still point into.
    lent: Vec<(CString, Arc<Text>)>,
}

impl<'a> Includer<'a> {
    /// # Safety
    /// `shader` outlives the includer.
    pub unsafe fn new(shader: *mut sys::glslang_shader_t, walk: Walk<'a>, debug_info: bool) -> Self {
        Self { shader, walk, debug_info, log_bytes: 0, lent: Vec::new() }
    }

    /// The callbacks, which hold while `self` is neither moved nor used.
    pub fn host(&mut self) -> Host {
        Host { context: (&raw mut *self).cast(), enter, leave }
    }

    /// glslang does not obey `#pragma once`, but it warns of each that its conditions let through. This runs whenever
    /// the current file changes, so a new warning is about that file.
    fn notice_once(&mut self) {
        // SAFETY: the shader is live, and its log is a C string that only grows.
        let new = unsafe { CStr::from_ptr(sys::glslang_shader_get_info_log(self.shader).add(self.log_bytes)) };
        self.log_bytes += new.count_bytes();
        if new.to_string_lossy().contains(ONCE_WARNING) {
            self.walk.mark_once();
        }
    }

    fn enter(&mut self, name: &str, local: bool) -> Answer {
        self.notice_once();
        let (name, text, entered) = match self.walk.enter(name, local) {
            Ok(Some((file, text))) => (file_name(self.walk.input(), file, self.debug_info), text, true),
            Ok(None) => (c"skipped".into(), Text::new(String::new()), false),
            Err(reason) => (CString::default(), Text::new(reason), false),
        };
        let answer = Answer { name: name.as_ptr(), text: text.body.as_ptr(), length: text.body.len(), entered };
        self.lent.push((name, text));
        answer
    }
}

unsafe extern "C" fn enter(context: *mut c_void, name: *const c_char, local: bool) -> Answer {
    // SAFETY: the context is the one from `host`, and glslang passes a C string.
    let (includer, name) = unsafe { (&mut *context.cast::<Includer>(), CStr::from_ptr(name)) };
    includer.enter(&name.to_string_lossy(), local)
}

unsafe extern "C" fn leave(context: *mut c_void) {
    // SAFETY: the context is the one from `host`.
    let includer = unsafe { &mut *context.cast::<Includer>() };
    includer.notice_once();
    includer.walk.leave();
}
