//! The hidden command that runs a compiler, which may crash, hang or print.

use std::io;
use std::thread;
use std::time::Instant;

use anyhow::{Context, anyhow};
use shadercache_compilers::driver::SystemDriver;
use shadercache_compilers::source::{Answer, Input, Preprocessor, Request};
use shadercache_core::programs::Compiler;

use super::confine;
use super::protocol::{Channel, Compiled, Order, Reply, Setup};
use crate::names;
use crate::status::{CommandResult, Status};

/// Compilers recurse as deep as an expression is long.
const STACK_BYTES: usize = 64 << 20;

/// glslang's heap. A driver gets no limit, because its GPU mappings would count.
pub const MAX_GLSLANG_BYTES: u64 = 4 << 30;

pub fn worker() -> CommandResult {
    let mut channel = Channel::new(confine::join_parent()?);
    let setup: Setup = channel.receive().context("only `compile` starts this")?;
    let compiler = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || match setup.glslang() {
        Some(glslang) => {
            confine::limit_memory(MAX_GLSLANG_BYTES);
            serve(channel, &glslang)
        }
        None => {
            let driver = SystemDriver::open().map_err(|missing| missing.to_string());
            channel.send(&driver.as_ref().map(SystemDriver::introduce))?;
            driver.map_or(Ok(()), |driver| serve(channel, &driver))
        }
    })?;
    compiler.join().map_err(|_| anyhow!("the compiler panicked"))??;
    Ok(Status::Done)
}

/// Answers until the command hangs up.
fn serve(mut channel: Channel, compiler: &(impl Compiler<Input = Input> + Preprocessor)) -> io::Result<()> {
    while let Ok(order) = channel.receive() {
        match order {
            Order::Preprocess(input) => {
                compiler.request_includes(input.into_owned(), &mut |request| {
                    let answer = channel.send(&Some(request)).and_then(|()| channel.receive());
                    answer.unwrap_or_else(|lost| Answer::refused(lost.to_string()))
                });
                channel.send(&None::<Request>)?;
            }
            Order::Compile(input, name) => channel.send(&compile(compiler, &name, &input))?,
        }
    }
    Ok(())
}

fn compile(compiler: &impl Compiler<Input = Input>, name: &str, input: &Input) -> Reply {
    let start = Instant::now();
    let (mut program, _) = compiler.compile(input).map_err(|error| error.log)?;
    names::set(&mut program, name);
    let (key, took) = (compiler.key(input), start.elapsed());
    let encoded = program.encode(&key).map_err(|invalid| format!("ERROR: {invalid}"))?;
    Ok(Compiled { key, encoded, took })
}
