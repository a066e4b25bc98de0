//! Hands programs to worker processes, and outlives their crashes.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use shadercache_compilers::driver::WORKER_ENVIRONMENT;
use shadercache_compilers::source::Found;

use crate::message::Message;
use crate::tally::{Kind, Tally};

pub fn sweep(programs: &[Found], jobs: usize) -> io::Result<Tally> {
    let (next, total) = (AtomicUsize::new(0), Mutex::new(Tally::default()));
    let feed = || {
        let mut worker = Worker::start()?;
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(program) = programs.get(position) else { return worker.child.wait().map(drop) };
            let tally = worker.check(position)?;
            total.lock().unwrap().merge(&program.path().to_string_lossy(), tally);
        }
    };
    std::thread::scope(|scope| {
        let feeders: Vec<_> = (0..jobs.min(programs.len())).map(|_| scope.spawn(feed)).collect();
        feeders.into_iter().try_for_each(|feeder| feeder.join().unwrap())
    })?;
    Ok(total.into_inner().unwrap())
}

struct Worker {
    child: Child,
    messages: BufReader<ChildStdout>,
}

impl Worker {
    fn start() -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("--worker").args(std::env::args_os().skip(1)).envs(WORKER_ENVIRONMENT);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        Ok(Self { messages: BufReader::new(child.stdout.take().expect("it is piped")), child })
    }

    fn check(&mut self, position: usize) -> io::Result<Tally> {
        let (mut tally, mut blame) = (Tally::default(), None);
        // If the worker is dead, its output ends too.
        let _ = writeln!(self.child.stdin.as_mut().expect("it is piped"), "{position}");
        for line in (&mut self.messages).split(b'\n') {
            match Message::parse(&String::from_utf8_lossy(&line?)) {
                Some(Message::Row(kind, count, label, case)) => tally.add(kind, label, count, || case.into()),
                Some(Message::Blame(whom)) => blame = whom.map(String::from),
                Some(Message::Done) => return Ok(tally),
                None => {}
            }
        }
        let status = self.child.wait()?;
        match blame {
            Some(whom) => {
                tally.add(Kind::NotCompared, &format!("{whom} crashes, or passes the cap on memory or time"), 1, || {
                    status.to_string()
                })
            }
            None => tally.differs(None, || format!("the worker ended in our own code: {status}")),
        }
        *self = Self::start()?;
        Ok(tally)
    }
}
