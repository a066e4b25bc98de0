//! What a worker tells the pool.

use crate::tally::{Kind, printable};

/// Sets a worker's lines apart from what a compiler prints.
const MARK: &str = "sweep:";

pub enum Message<'a> {
    /// A section, a count, a label and a case.
    Row(Kind, u64, &'a str, &'a str),
    /// Whose fault a crash would now be, if not ours.
    Blame(Option<&'a str>),
    Done,
}

impl<'a> Message<'a> {
    pub fn send(&self) {
        match self {
            Self::Row(kind, count, label, case) => {
                println!("\n{MARK}{}\t{count}\t{}\t{}", *kind as u8, printable(label), printable(case))
            }
            Self::Blame(whom) => println!("\n{MARK}blame\t{}", whom.unwrap_or("")),
            Self::Done => println!("\n{MARK}done"),
        }
    }

    pub fn parse(line: &'a str) -> Option<Self> {
        Some(match line.strip_prefix(MARK)?.split('\t').collect::<Vec<_>>()[..] {
            ["done"] => Self::Done,
            ["blame", whom] => Self::Blame(Some(whom).filter(|whom| !whom.is_empty())),
            [kind, count, label, case] => {
                Self::Row(*Kind::ALL.get(kind.parse::<usize>().ok()?)?, count.parse().ok()?, label, case)
            }
            _ => return None,
        })
    }
}

/// Runs other people's code, which is to blame for a crash meanwhile.
pub fn blaming<T>(whom: &str, run: impl FnOnce() -> T) -> T {
    Message::Blame(Some(whom)).send();
    let result = run();
    Message::Blame(None).send();
    result
}
