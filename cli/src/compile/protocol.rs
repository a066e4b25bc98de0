//! What the command and a worker say to each other.
//!
//! They talk over a [`Link`], so nothing that a compiler prints can get between them.

use std::borrow::Cow;
use std::io::{self, BufReader, Write};
use std::time::Duration;

use bincode::config::{self, Config};
use bincode::error::DecodeError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shadercache_compilers::driver::Introduction;
use shadercache_compilers::glslang::{Glslang, SpirvVersion};
use shadercache_compilers::source::Input;
use shadercache_metadata::Key;

use super::args::{Args, Target};
use super::confine::Link;

const MAX_MESSAGE_BYTES: usize = 1 << 30;

/// The first message. A driver's worker answers it with a [`Greeting`]. Each later one is an [`Order`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Setup {
    pub target: Target,
    pub spirv: Option<SpirvVersion>,
    pub debug_info: bool,
}

impl Setup {
    pub fn of(args: &Args) -> Self {
        Self { target: args.target, spirv: args.target_spv, debug_info: args.debug_info }
    }

    /// `None` for the driver target.
    pub fn glslang(self) -> Option<Glslang> {
        let Target::Spirv(target) = self.target else { return None };
        Some(Glslang::with_spirv(target, self.spirv.unwrap_or(target.spirv()), self.debug_info))
    }
}

#[derive(Serialize, Deserialize)]
pub enum Order<'a> {
    /// The worker sends `Some(Request)` for each include and waits for its `Answer`. Then it sends `None`.
    Preprocess(Cow<'a, Input>),
    /// With the program's name. The worker sends a [`Reply`].
    Compile(Cow<'a, Input>, String),
}

/// Which driver it has loaded, or why there is none.
pub type Greeting = Result<Introduction, String>;

/// The program, or the log that says why there is none.
pub type Reply = Result<Compiled, String>;

#[derive(Serialize, Deserialize)]
pub struct Compiled {
    /// The key under the compiler that really ran.
    pub key: Key,
    pub encoded: Vec<u8>,
    pub took: Duration,
}

pub struct Channel(BufReader<Link>);

impl Channel {
    pub fn new(link: Link) -> Self {
        Self(BufReader::new(link))
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let bytes = bincode::serde::encode_to_vec(message, format()).map_err(io::Error::other)?;
        self.0.get_mut().write_all(&bytes)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        bincode::serde::decode_from_std_read(&mut self.0, format()).map_err(|error| match error {
            DecodeError::Io { inner, .. } => inner,
            other => io::Error::other(other),
        })
    }
}

fn format() -> impl Config {
    config::standard().with_limit::<MAX_MESSAGE_BYTES>()
}
