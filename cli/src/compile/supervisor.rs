//! Starts a worker process when one is needed, and replaces one that is lost.

use std::borrow::Cow;
use std::io::{self, ErrorKind};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context;
use shadercache_compilers::driver::{Introduction, WORKER_ENVIRONMENT};
use shadercache_compilers::source::{Input, Reading};

use super::args::Target;
use super::confine;
use super::protocol::{Channel, Greeting, Order, Reply, Setup};
use super::worker::MAX_GLSLANG_BYTES;

/// glslang starts by filling tens of megabytes with its built-in symbols. One heap that grows in large steps, on huge
/// pages, saves a third of a small compile.
const GLSLANG_HEAP: &str = "glibc.malloc.arena_max=1:glibc.malloc.top_pad=33554432:glibc.malloc.hugetlb=1";

#[derive(Default)]
pub struct Supervisor {
    worker: Option<Worker>,
}

impl Supervisor {
    /// Has the compiler's preprocessor ask `reading` for the includes that it reaches.
    pub fn preprocess(&mut self, setup: Setup, timeout: Duration, reading: &mut Reading) -> Result<(), String> {
        self.talk(setup, timeout, &mut |channel| {
            let start = Instant::now();
            channel.send(&Order::Preprocess(Cow::Borrowed(reading.input())))?;
            while let Some(request) = channel.receive()? {
                if start.elapsed() > timeout {
                    return Err(ErrorKind::WouldBlock.into());
                }
                channel.send(&reading.answer(&request))?;
            }
            Ok(())
        })
    }

    pub fn compile(&mut self, setup: Setup, timeout: Duration, name: &str, input: &Input) -> Reply {
        self.talk(setup, timeout, &mut |channel| {
            channel.send(&Order::Compile(Cow::Borrowed(input), name.into()))?;
            channel.receive()
        })?
    }

    /// An error is a log that says how the worker was lost.
    fn talk<T>(
        &mut self,
        setup: Setup,
        timeout: Duration,
        exchange: &mut dyn FnMut(&mut Channel) -> io::Result<T>,
    ) -> Result<T, String> {
        let seasoned = self.worker.is_some();
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => Worker::start(setup, timeout)
                .map_err(|error| format!("ERROR: the compiler cannot be started: {error}"))?,
        };
        match exchange(&mut worker.channel) {
            Ok(reply) => {
                self.worker = Some(worker);
                Ok(reply)
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                Err(format!("ERROR: the compiler did not finish in {} s; --timeout allows more", timeout.as_secs()))
            }
            // An earlier program may have done the damage.
            Err(_) if seasoned => {
                drop(worker);
                self.talk(setup, timeout, exchange)
            }
            Err(_) => Err(worker.obituary(setup.target)),
        }
    }
}

/// Asks a worker which driver it has. This process would see another, since it has another environment.
pub fn meet_driver(setup: Setup, timeout: Duration) -> anyhow::Result<Introduction> {
    Worker::start(setup, timeout)?.driver.take().context("the target has no driver")
}

struct Worker {
    driver: Option<Introduction>,
    process: Child,
    channel: Channel,
}

impl Worker {
    fn start(setup: Setup, timeout: Duration) -> io::Result<Self> {
        let mut command = confine::this_program()?;
        command.envs(WORKER_ENVIRONMENT).envs(setup.glslang().map(|_| ("GLIBC_TUNABLES", GLSLANG_HEAP)));
        let (process, link) = confine::start(command.arg("compile-worker").stderr(Stdio::null()), timeout)?;
        let mut worker = Self { driver: None, process, channel: Channel::new(link) };
        worker.channel.send(&setup)?;
        if setup.target == Target::Driver {
            let lost = |_| io::Error::other("the GL driver crashed or hung as it was loaded");
            worker.driver = Some(worker.channel.receive::<Greeting>().map_err(lost)?.map_err(io::Error::other)?);
        }
        Ok(worker)
    }

    fn obituary(mut self, target: Target) -> String {
        // A process that is already ending keeps its own status.
        let status = self.process.kill().and_then(|()| self.process.wait());
        let how = status.map_or_else(|error| error.to_string(), |status| status.to_string());
        let limit = match target {
            Target::Spirv(_) => format!(" (its limit is {} GiB)", MAX_GLSLANG_BYTES >> 30),
            Target::Driver => String::new(),
        };
        format!("ERROR: the compiler crashed or ran out of memory{limit}: {how}")
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It holds nothing worth an orderly end, and both calls fail only if it is gone.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
