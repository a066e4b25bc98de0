//! Takes a list of programs through the cache: all are looked up, and then the misses compiled.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::OnceLock;
use std::thread;

use shadercache_compilers::source::{Found, Input, Reader};
use shadercache_core::programs::ProgramCache;
use shadercache_core::{Dropped, Miss, Store};
use shadercache_metadata::{Key, Program};

use super::args::Args;
use super::backend::Backend;
use super::depfile::Rule;
use super::explain::History;
use super::protocol::Compiled;
use super::report::{Finished, Status};
use super::supervisor::Supervisor;
use super::{outputs, parallel};
use crate::names;
use crate::terminal::progress_bar;

/// Below this many lookups, a thread costs more than it saves.
pub const PROGRAMS_PER_THREAD: usize = 16;

pub struct Batch<'a> {
    args: &'a Args,
    reader: Reader,
    backend: Backend,
    cache: ProgramCache,
    history: History,
    /// Why a compiled program could not be kept, if that happened.
    pub dropped: OnceLock<Dropped>,
}

/// A program that has been read.
struct Job<'a> {
    found: &'a Found,
    input: Input,
    key: Key,
}

enum Lookup<'a> {
    Done(Finished),
    Missed(Job<'a>, Miss),
}

impl<'a> Batch<'a> {
    pub fn new(args: &'a Args, store: &Store) -> anyhow::Result<Self> {
        let backend = Backend::new(args, store)?;
        let defines = args.defines.iter().cloned().collect();
        Ok(Self {
            args,
            reader: Reader::new(args.include_dirs.clone(), defines, args.state()),
            cache: ProgramCache::new(store, &backend.label()).patient(),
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

        // Programs with the same key share one compile.
        let mut results = Vec::new();
        let mut groups: Vec<Vec<(usize, Job, Miss)>> = Vec::new();
        let mut group_of = HashMap::new();
        for (position, lookup) in lookups.into_iter().enumerate() {
            match lookup {
                Lookup::Done(finished) => {
                    if finished.has_messages() {
                        finished.print_messages();
                    }
                    results.push((position, finished));
                }
                Lookup::Missed(job, miss) => {
                    let group = *group_of.entry(job.key).or_insert(groups.len());
                    groups.resize_with(group_of.len(), Vec::new);
                    groups[group].push((position, job, miss));
                }
            }
        }

        let progress = progress_bar("Compiling", groups.len() as u64);
        let compiled = parallel::map(&groups, self.threads(groups.len()), |supervisor, group| {
            let result = self.compile(supervisor, &group[0].1);
            progress.inc(1);
            let finish = |(position, job, miss): &(usize, Job, Miss)| {
                let finished = self.finish_miss(job, *miss, &result);
                progress.set_message(finished.name.escape_debug().to_string());
                if finished.has_messages() {
                    progress.suspend(|| finished.print_messages());
                }
                (*position, finished)
            };
            group.iter().map(finish).collect::<Vec<_>>()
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

    fn look_up<'f>(&self, found: &'f Found) -> Lookup<'f> {
        let input = match self.reader.read(found) {
            Ok(input) => input,
            Err(error) => return Lookup::Done(Finished::new(found, None, Status::Failed, format!("{error}\n"))),
        };
        let key = self.backend.key(&input);
        let job = Job { found, input, key };
        self.hit(&job).map_or_else(|miss| Lookup::Missed(job, miss), Lookup::Done)
    }

    fn hit(&self, job: &Job) -> Result<Finished, Miss> {
        if self.args.output.is_some() {
            let mut program = self.cache.get(&job.key)?;
            names::take(&mut program);
            return Ok(self.finish(job, job.key, &program, Status::Hit));
        }
        // With nothing to write, only the warnings need decoding.
        let encoded = self.cache.get_encoded(&job.key)?;
        let log = Program::encoded_log(&encoded).map_err(|_| Miss::Damaged)?;
        Ok(Finished::new(job.found, Some(job.key), Status::Hit, job.input.locate(log)))
    }

    fn compile(&self, supervisor: &mut Supervisor, job: &Job) -> Result<(Key, Program), String> {
        // Others may see this name, so it does not tell where the checkout lies.
        let typed = job.found.path().with_file_name(job.found.name().file_name().unwrap_or_default());
        let name = if typed.is_relative() { typed.strip_prefix(".").unwrap_or(&typed) } else { job.found.name() };
        let Compiled { key, encoded, took } =
            supervisor.compile(self.args.setup(), self.args.timeout(), &name.to_string_lossy(), &job.input)?;
        if let Err(dropped) = self.cache.put_encoded(&key, &encoded, took) {
            self.dropped.get_or_init(|| dropped);
        }
        let mut program = Program::decode(encoded, &key).map_err(|error| format!("ERROR: {error}"))?;
        names::take(&mut program);
        Ok((key, program))
    }

    fn finish_miss(&self, job: &Job, miss: Miss, result: &Result<(Key, Program), String>) -> Finished {
        let Job { found, input, key } = job;
        let reasons = self.args.explain.then(|| self.history.explain(found, input, *key, miss));
        let finished = match result {
            Ok((key, program)) => {
                self.history.record(found, input, *key);
                self.finish(job, *key, program, Status::Compiled)
            }
            Err(log) => Finished::new(found, Some(*key), Status::Failed, input.locate(log)),
        };
        Finished { reasons: reasons.unwrap_or_default(), ..finished }
    }

    fn finish(&self, job: &Job, key: Key, program: &Program, status: Status) -> Finished {
        let mut finished = Finished::new(job.found, Some(key), status, job.input.locate(&program.info_log));
        match self.args.output.as_ref().map(|output| outputs::write(output, job.found, program, !self.args.no_metadata))
        {
            Some(Ok(outputs)) if self.args.depfile.is_some() => {
                let sources = job.input.paths().map(Into::into).collect();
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
