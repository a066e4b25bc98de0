//! A worker: reads the positions of programs, and writes what it finds about each.
#![allow(unsafe_code)]

use std::error::Error;

use shadercache_compilers::driver::SystemDriver;
use shadercache_compilers::source::{Found, Reader, ShaderTest, read_text};

use crate::arguments::{Arguments, Target};
use crate::live::Driver;
use crate::message::Message;
use crate::tally::{Kind, Tally};
use crate::{driver_target, opengl_target};

pub fn serve(arguments: &Arguments, programs: &[Found]) -> Result<(), Box<dyn Error>> {
    let bytes = arguments.memory.saturating_mul(1 << 30) as libc::rlim_t;
    for (resource, limit) in [(libc::RLIMIT_AS, bytes), (libc::RLIMIT_CORE, 0)] {
        // SAFETY: the pointer is to a valid limit.
        if unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit }) } != 0 {
            return Err(std::io::Error::last_os_error().into());
        }
    }
    // A panic is ours, even inside a call that is blamed on another.
    std::panic::set_hook(Box::new(|panic| Message::Row(Kind::Unexplained, 1, &panic.to_string(), "").send()));
    let system = SystemDriver::open()?;
    let driver = Driver::new(system.identity().clone());
    let reader = Reader::new(Vec::new(), Default::default(), Default::default());
    for line in std::io::stdin().lines() {
        let program = programs.get(line?.parse::<usize>()?).ok_or("the files have changed")?;
        // SAFETY: the call has no preconditions.
        unsafe { libc::alarm(arguments.timeout) };
        let mut tally = Tally::default();
        match (reader.read(program, &system), arguments.target) {
            (Err(error), _) => tally.add(Kind::NotCompared, "the file holds no GLSL program", 1, || error.to_string()),
            (Ok(input), Target::Driver) => driver_target::check(&driver, &input, &mut tally),
            (Ok(input), Target::Opengl) => {
                let must_fail = ShaderTest::parse(&read_text(program.path())?).expects_link_error();
                opengl_target::check(&driver, &input, must_fail, &mut tally);
            }
        }
        for ((kind, label), row) in &tally.rows {
            Message::Row(*kind, row.count, label, &row.cases[0]).send();
        }
        Message::Done.send();
    }
    Ok(())
}
