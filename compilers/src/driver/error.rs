//! Why there is no driver to compile with.

use super::Profile;

const INSTALL: &str = "Install EGL and a GL driver: `apt install libegl1 libgl1-mesa-dri` on Debian or Ubuntu, \
    `dnf install mesa-libEGL mesa-dri-drivers` on Fedora, or your GPU vendor's driver. Mesa needs no GPU.";

/// No usable GL driver. The message says what to install.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoDriver {
    /// libEGL is missing or broken.
    #[error("cannot load libEGL ({0}). {INSTALL}")]
    Library(String),
    /// libEGL is there, but no driver answers.
    #[error("EGL found no driver that works without a window. {INSTALL}")]
    Display,
    /// The driver has no context of this kind.
    #[error("the GL driver offers no {0:?} context. {INSTALL}")]
    Context(Profile),
    /// The driver lacks a function that every version with shaders has.
    #[error("the GL driver has no {0}. {INSTALL}")]
    Function(&'static str),
    /// The calling thread has no current context.
    #[error("no GL context is current on this thread")]
    NotCurrent,
}
