//! The compiler as the command itself sees it: a label and keys. It runs only in workers.

use shadercache_compilers::driver::Identity;
use shadercache_compilers::glslang::Glslang;
use shadercache_compilers::source::Input;
use shadercache_core::Store;
use shadercache_core::programs::Compiler;
use shadercache_metadata::Key;

use super::args::Args;
use super::protocol::Setup;
use super::supervisor::meet_driver;

pub enum Backend {
    Glslang(Glslang),
    Driver(Identity),
}

impl Backend {
    pub fn new(args: &Args, store: &Store) -> anyhow::Result<Self> {
        Ok(match Setup::of(args).glslang() {
            Some(glslang) => Self::Glslang(glslang),
            None => Self::Driver(Identity::noted_or(store, || meet_driver(Setup::of(args), args.timeout()))?),
        })
    }

    pub fn label(&self) -> String {
        match self {
            Self::Glslang(glslang) => glslang.label(),
            Self::Driver(identity) => identity.label().into(),
        }
    }

    pub fn key(&self, input: &Input) -> Key {
        match self {
            Self::Glslang(glslang) => glslang.key(input),
            Self::Driver(identity) => identity.key(input),
        }
    }
}
