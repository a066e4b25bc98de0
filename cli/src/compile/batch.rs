//! Takes a list of programs through the cache: all are looked up, and then the misses compiled.

use std::collections::{HashMap, HashSet};
use std::num::NonZero;
use std::path::MAIN_SEPARATOR;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;

use shadercache_compilers::source::{Found, Input, Reader, Reading, Request};
use shadercache_core::programs::ProgramCache;
use shadercache_core::{Bucket, Dropped, Miss, Space, Store};
use shadercache_metadata::{Key, Program};

use super::args::Args;
use super::backend::Backend;
use super::depfile::Rule;
use super::explain::History;
use super::protocol::{Compiled, Setup};
use super::report::{Finished, Status};
use super::supervisor::Supervisor;
use super::{outputs, parallel};
use crate::names;
use crate::records::Records;
use crate::terminal::progress_bar;

/// Below this many lookups, a thread costs more than it saves.
pub const PROGRAMS_PER_THREAD: usize = 16;

pub struct Batch<'a> {
    args: &'a Args,
    reader: Reader,
    backend: Backend,
    cache: ProgramCache,
    /// What the preprocessor asked for, under the key of a program's units. Each change has it to itself.
    records: (Bucket, Mutex<()>),
    /// The keys that have missed in this run.
    missed: Mutex<HashSet<Key>>,
    history: History,
    /// Why a compiled program could not be kept, if that happened.
    pub dropped: OnceLock<Dropped>,
}

/// A program with its includes.
struct Job<'a> {
    found: &'a Found,
    input: Input,
    key: Key,
}

/// A program that needs a worker. Only its units have been read.
struct Missed<'a> {
    found: &'a Found,
    reading: Reading<'a>,
    key: Key,
    miss: Miss,
}

type Compilation = Result<(Key, Program), String>;

impl<'a> Batch<'a> {
    pub fn new(args: &'a Args, store: &Store) -> anyhow::Result<Self> {
        let backend = Backend::new(args, store)?;
        let defines = args.defines.iter().cloned().collect();
        Ok(Self {
            args,
            reader: Reader::new(args.include_dirs.clone(), defines, args.state()),
            cache: ProgramCache::new(store, &backend.label()).patient(),
            records: (store.bucket(Space::Bytes, &backend.label()).patient(), Mutex::default()),
            missed: Mutex::default(),
            history: History::new(store, args, &backend),
            backend,
            dropped: OnceLock::new(),
        })
    }

    /// The results, in the order of `programs`.
    pub fn run(&self, programs: &[Found]) -> Vec<Finished> {
        let progress = progress_bar("Reading", programs.len() as u64);
        let threads = self.threads(programs.len() / PROGRAMS_PER_THREAD);
        let lookups = parallel::map(programs, threads, |(), found| {
            progress.inc(1);
            self.look_up(found)
        });
        drop(progress);

        // Programs with the same key share one compile. One with includes has no final key yet.
        let mut results = Vec::new();
        let mut groups: Vec<Vec<(usize, Box<Missed>)>> = Vec::new();
        let mut group_of = HashMap::new();
        for (position, lookup) in lookups.into_iter().enumerate() {
            match lookup {
                Ok(finished) => {
                    if finished.has_messages() {
                        finished.print_messages();
                    }
                    results.push((position, finished));
                }
                Err(missed) => {
                    let alone = missed.reading.may_include().then_some(position);
                    let group = *group_of.entry((missed.key, alone)).or_insert(groups.len());
                    groups.resize_with(group_of.len(), Vec::new);
                    groups[group].push((position, missed));
                }
            }
        }

        let progress = progress_bar("Compiling", groups.len() as u64);
        let compiled = parallel::map(&groups, self.threads(groups.len()), |supervisor, group| {
            let mut shared = None;
            let finish = |(position, missed): &(usize, Box<Missed>)| {
                let Missed { found, ref reading, key, miss } = **missed;
                let finished = if reading.may_include() {
                    self.preprocess_and_compile(supervisor, missed)
                } else {
                    let job = Job { found, input: reading.input().clone(), key };
                    self.finish_miss(&job, miss, shared.get_or_insert_with(|| self.compile(supervisor, &job)))
                };
                progress.set_message(finished.name.escape_debug().to_string());
                if finished.has_messages() {
                    progress.suspend(|| finished.print_messages());
                }
                (*position, finished)
            };
            let results: Vec<_> = group.iter().map(finish).collect();
            progress.inc(1);
            results
        });
        results.extend(compiled.into_iter().flatten());
        results.sort_by_key(|&(position, _)| position);
        results.into_iter().map(|(_, finished)| finished).collect()
    }

    fn threads(&self, useful: usize) -> usize {
        if useful <= 1 {
            return 1;
        }
        let jobs = self.args.jobs.or_else(|| thread::available_parallelism().ok());
        jobs.map_or(1, NonZero::get).min(useful)
    }

    fn job<'f>(&self, found: &'f Found, input: Input) -> Job<'f> {
        Job { found, key: self.backend.key(&input), input }
    }

    fn look_up<'f>(&'f self, found: &'f Found) -> Result<Finished, Box<Missed<'f>>> {
        let reading = match self.reader.start(found) {
            Ok(reading) => reading,
            Err(error) => return Ok(Finished::new(found, None, Status::Failed, format!("{error}\n"))),
        };
        let key = self.backend.key(reading.input());
        let hit = if reading.may_include() {
            Records::<Request>::get(&self.records.0, &key).find(|requests| {
                let job = self.job(found, reading.follow(requests));
                self.hit(found, &job.input, job.key).inspect_err(|_| _ = self.note_miss(job.key))
            })
        } else {
            self.hit(found, reading.input(), key)
        };
        hit.map_err(|miss| Box::new(Missed { found, reading, key, miss }))
    }

    /// Tells whether this is the key's first.
    fn note_miss(&self, key: Key) -> bool {
        self.missed.lock().unwrap_or_else(PoisonError::into_inner).insert(key)
    }

    fn preprocess_and_compile(&self, supervisor: &mut Supervisor, missed: &Missed) -> Finished {
        let mut reading = missed.reading.clone();
        let preprocessed = supervisor.preprocess(Setup::of(self.args), self.args.timeout(), &mut reading);
        let requests = reading.requests().to_vec();
        let job = self.job(missed.found, reading.into_input());
        // The program may be there although its record is not.
        let finished = match (preprocessed, self.note_miss(job.key)) {
            (Ok(()), true) if let Ok(hit) = self.hit(job.found, &job.input, job.key) => hit,
            (preprocessed, _) => {
                self.finish_miss(&job, missed.miss, &preprocessed.and_then(|()| self.compile(supervisor, &job)))
            }
        };
        if finished.status != Status::Failed {
            let (bucket, turn) = &self.records;
            let _turn = turn.lock();
            let stored = Records::get(bucket, &missed.key).put_with(bucket, &missed.key, &name(job.found), requests);
            stored.unwrap_or_else(|dropped| _ = self.dropped.set(dropped));
        }
        finished
    }

    fn hit(&self, found: &Found, input: &Input, key: Key) -> Result<Finished, Miss> {
        if self.args.output.is_some() {
            let mut program = self.cache.get(&key)?;
            names::take(&mut program);
            return Ok(self.finish(found, input, key, &program, Status::Hit));
        }
        // With nothing to write, only the warnings need decoding.
        let encoded = self.cache.get_encoded(&key)?;
        let log = Program::encoded_log(&encoded).map_err(|_| Miss::Damaged)?;
        Ok(Finished::new(found, Some(key), Status::Hit, input.locate(log)))
    }

    fn compile(&self, supervisor: &mut Supervisor, job: &Job) -> Compilation {
        let Compiled { key, encoded, took } =
            supervisor.compile(Setup::of(self.args), self.args.timeout(), &name(job.found), &job.input)?;
        if let Err(dropped) = self.cache.put_encoded(&key, &encoded, took) {
            self.dropped.get_or_init(|| dropped);
        }
        let mut program = Program::decode(encoded, &key).map_err(|error| format!("ERROR: {error}"))?;
        names::take(&mut program);
        Ok((key, program))
    }

    fn finish_miss(&self, job: &Job, miss: Miss, result: &Compilation) -> Finished {
        let Job { found, input, key } = job;
        let reasons = self.args.explain.then(|| self.history.explain(found, input, *key, miss));
        let finished = match result {
            Ok((key, program)) => {
                self.history.record(found, input, *key);
                self.finish(found, input, *key, program, Status::Compiled)
            }
            Err(log) => Finished::new(found, Some(*key), Status::Failed, input.locate(log)),
        };
        Finished { reasons: reasons.unwrap_or_default(), ..finished }
    }

    fn finish(&self, found: &Found, input: &Input, key: Key, program: &Program, status: Status) -> Finished {
        let mut finished = Finished::new(found, Some(key), status, input.locate(&program.info_log));
        match self.args.output.as_ref().map(|output| outputs::write(output, found, program, !self.args.no_metadata)) {
            Some(Ok(outputs)) if self.args.depfile.is_some() => {
                let sources = input.paths().map(Into::into).collect();
                finished.rule = Some(Rule { outputs, sources });
            }
            Some(Err(error)) => {
                finished.status = Status::Failed;
                finished.log += &format!("error: {error:#}\n");
            }
            _ => {}
        }
        finished
    }
}

/// Others may see this name, so it does not tell where the checkout lies, or on which system.
fn name(found: &Found) -> String {
    let typed = found.path().with_file_name(found.name().file_name().unwrap_or_default());
    let name = if typed.is_relative() { typed.strip_prefix(".").unwrap_or(&typed) } else { found.name() };
    name.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
