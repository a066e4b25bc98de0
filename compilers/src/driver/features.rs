//! What a context can do, so that no call of ours raises a GL error in the host.

use std::collections::BTreeSet;

/// A context's version and extensions.
#[derive(Debug)]
pub struct Features {
    pub es: bool,
    /// 46 for 4.6.
    pub version: u32,
    pub extensions: BTreeSet<String>,
}

/// A version that does not exist, for what only an extension offers.
const NEVER: u32 = u32::MAX;

impl Features {
    /// From `GL_VERSION`. The extensions are left to the caller.
    pub fn of_version(text: &str) -> Self {
        let digits = text.chars().filter_map(|c| c.to_digit(10)).take(2);
        Self {
            es: text.starts_with("OpenGL ES"),
            version: digits.fold(0, |sum, digit| sum * 10 + digit),
            extensions: BTreeSet::new(),
        }
    }

    fn has(&self, desktop: u32, es: u32, extensions: &[&str]) -> bool {
        self.version >= if self.es { es } else { desktop }
            || extensions.iter().any(|&name| self.extensions.contains(name))
    }

    pub fn binaries(&self) -> bool {
        self.has(41, 30, &["GL_ARB_get_program_binary"])
    }

    pub fn interface_queries(&self) -> bool {
        self.has(43, 31, &["GL_ARB_program_interface_query"])
    }

    pub fn transform_feedback(&self) -> bool {
        self.has(30, 30, &[])
    }

    pub fn xfb_markers(&self) -> bool {
        self.has(40, NEVER, &["GL_ARB_transform_feedback3"])
    }

    pub fn separable(&self) -> bool {
        self.has(41, 31, &["GL_ARB_separate_shader_objects"])
    }

    pub fn frag_data_locations(&self) -> bool {
        self.has(30, NEVER, &["GL_EXT_blend_func_extended"])
    }

    pub fn dual_source(&self) -> bool {
        self.has(33, NEVER, &["GL_ARB_blend_func_extended", "GL_EXT_blend_func_extended"])
    }

    pub fn geometry_invocations(&self) -> bool {
        self.has(40, 31, &["GL_ARB_gpu_shader5"])
    }

    pub fn subroutines(&self) -> bool {
        self.has(40, NEVER, &["GL_ARB_shader_subroutine"])
    }

    pub fn enhanced_layouts(&self) -> bool {
        self.has(44, NEVER, &["GL_ARB_enhanced_layouts"])
    }

    pub fn bindless(&self) -> bool {
        self.has(NEVER, NEVER, &["GL_ARB_bindless_texture", "GL_NV_bindless_texture"])
    }
}
