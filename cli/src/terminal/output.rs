//! Standard output for a reader who may leave early.

use std::io::{self, BufWriter, ErrorKind, Write};

use super::{Text, WARNING};

/// Buffered output that discards the rest once its pipe is closed, so that the command still
/// finishes its work and keeps its exit status. Call `flush` to learn of any other error.
pub struct Output {
    stream: BufWriter<Box<dyn Write>>,
    closed: bool,
}

/// Standard output for people.
pub fn stdout() -> Output {
    Output::new(anstream::stdout().lock())
}

/// Standard output for programs, which is passed on untouched.
pub fn json_stdout() -> Output {
    Output::new(io::stdout().lock())
}

/// Tells stderr of something that does not stop the command.
pub fn warn(message: impl std::fmt::Display) {
    anstream::eprintln!("{WARNING}warning:{WARNING:#} {}", Text::new(&message.to_string()));
}

/// Prints the one object that `--json` promises.
pub fn print_json(report: &impl serde::Serialize) -> io::Result<()> {
    let mut out = json_stdout();
    serde_json::to_writer(&mut out, report)?;
    writeln!(out)?;
    out.flush()
}

impl Output {
    fn new(stream: impl Write + 'static) -> Self {
        Self { stream: BufWriter::with_capacity(64 << 10, Box::new(stream)), closed: false }
    }

    /// Whether the reader has left.
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    fn unless_closed(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        if !self.closed {
            match write(&mut self.stream) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => self.closed = true,
                result => return result,
            }
        }
        Ok(())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_closed(|stream| stream.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_closed(|stream| stream.flush())
    }
}
