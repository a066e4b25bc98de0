//! Sorts any number of lines in bounded memory, by merging runs from unnamed temporary files.
//!
//! The crates for this, extsort and ext-sort, keep their runs in a named folder that Ctrl-C leaves behind. Both also
//! bring in rayon, which takes longer to build than this file is worth.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

const RUN_BYTES: usize = 16 << 20;
const LINE_OVERHEAD: usize = 48;

type Run = Box<dyn Iterator<Item = io::Result<Vec<u8>>>>;

/// Lines are compared as bytes, and must hold no newline.
pub struct Sorter {
    limit: usize,
    lines: Vec<Vec<u8>>,
    bytes: usize,
    runs: Vec<Run>,
}

impl Sorter {
    /// Only the first `limit` lines will be given back.
    pub fn new(limit: usize) -> Self {
        Self { limit, lines: Vec::new(), bytes: 0, runs: Vec::new() }
    }

    pub fn push(&mut self, line: &[u8]) -> io::Result<()> {
        self.bytes += line.len() + LINE_OVERHEAD;
        self.lines.push(line.into());
        if self.bytes > RUN_BYTES {
            let mut file = BufWriter::new(tempfile::tempfile()?);
            for line in self.take_sorted() {
                file.write_all(&line)?;
                file.write_all(b"\n")?;
            }
            file.rewind()?;
            self.runs.push(Box::new(BufReader::new(file.into_inner()?).split(b'\n')));
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
        let last = self.take_sorted();
        let mut runs = self.runs;
        runs.push(Box::new(last.into_iter().map(Ok)));
        let mut heads = BinaryHeap::new();
        for (number, run) in runs.iter_mut().enumerate() {
            heads.extend(run.next().transpose()?.map(|line| Reverse((line, number))));
        }
        let merged = std::iter::from_fn(move || {
            let Reverse((line, number)) = heads.pop()?;
            Some(runs[number].next().transpose().map(|next| {
                heads.extend(next.map(|next| Reverse((next, number))));
                line
            }))
        });
        Ok(merged.take(self.limit))
    }

    fn take_sorted(&mut self) -> Vec<Vec<u8>> {
        self.bytes = 0;
        let mut lines = std::mem::take(&mut self.lines);
        lines.sort_unstable();
        lines.truncate(self.limit);
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_runs_that_did_not_fit_in_memory() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut lines: Vec<_> = (0..5000).map(|_| format!("{:<9000}", rng.u32(..)).into_bytes()).collect();
        let mut sorter = Sorter::new(4000);
        lines.iter().for_each(|line| sorter.push(line).unwrap());
        assert_eq!(sorter.runs.len(), 2);
        lines.sort();
        assert!(sorter.finish().unwrap().map(Result::unwrap).eq(lines.into_iter().take(4000)));
    }
}
