//! Writing a pack. Its bytes depend on the entries and their labels alone: not on the order of
//! the puts, the times, or the tiers.

use super::header::{self, Header, Section};
use crate::disk::Unpacked;
use crate::disk::catalog::Catalog;
use crate::format::codec::{Effort, Encoder};
use crate::format::frame;
use crate::format::record::{self, Trailer};
use crate::format::slot::Slot;
use crate::format::tag::Tag;
use crate::format::training::{QUICK_BYTES, Samples};
use crate::format::v1::{self, Labels, SHARDS, shard_of, table};
use crate::{Progress, Selector};
use std::io::{self, Seek, SeekFrom, Write};
use std::thread;

/// Entries of a store, on their way to a pack.
pub(crate) struct Export<'a> {
    pub catalog: &'a Catalog<'a>,
    pub slots: Vec<Slot>,
    /// If it names applications, the pack names no others.
    pub selector: &'a Selector,
    pub threads: usize,
}

struct Encoded {
    bytes: Vec<u8>,
    value_checksum: u64,
}

impl Export<'_> {
    /// `None` if the entry is damaged or gone.
    fn read(&self, slot: &Slot) -> io::Result<Option<Unpacked>> {
        let disk = self.catalog.disk;
        record::if_intact(disk.follow(*slot, |slot| disk.unpack(slot)))
    }

    fn train(&self) -> io::Result<Option<Vec<u8>>> {
        let mut samples = Samples::new(QUICK_BYTES);
        for slot in self.slots.iter().filter(|slot| slot.tag.is_counted()) {
            if samples.is_enough() {
                break;
            }
            self.read(slot)?.map(|entry| samples.add(&entry.value)).transpose()?;
        }
        Ok(samples.train())
    }

    /// Tells `written` of each record's tag and checksum. Returns the number of entries.
    pub fn write(
        mut self,
        out: &mut (impl Write + Seek),
        written: &mut dyn FnMut((Tag, u64)),
        progress: Progress<'_>,
    ) -> io::Result<u64> {
        self.slots.sort_unstable_by_key(|slot| (shard_of(slot.tag), slot.tag));
        let dictionary = self.train()?;
        const STEPS: u64 = 1000;
        let encoder = |_| Encoder::new(Effort::Thorough, dictionary.as_deref());
        let mut encoders = (0..self.threads).map(encoder).collect::<io::Result<Vec<_>>>()?;
        let dictionary = dictionary.map_or(Vec::new(), |dictionary| frame::twice(&dictionary));
        let mut header = Header {
            dictionary_len: dictionary.len() as u64,
            len: header::LEN + dictionary.len() as u64,
            ..Header::default()
        };
        write_at(out, header::LEN, &dictionary)?;

        for shard in 0..SHARDS {
            let start_of = |shard| self.slots.partition_point(|slot| shard_of(slot.tag) < shard);
            let stored = &self.slots[start_of(shard)..start_of(shard + 1)];
            let (labels, mut slots) = self.relabel(stored);
            let mut table = table::build(&slots, table::buckets_for(slots.len()));
            let buckets = (table.len() / table::BUCKET_BYTES) as u32;
            let mut section =
                Section { start: header.len, labels_len: labels.len() as u32, buckets, entries: 0, slots: 0 };
            write_at(out, section.start, &labels)?;
            out.write_all(&table)?;
            header.len = section.table_start() + table.len() as u64;

            let mut done = 0;
            while done < stored.len() {
                for record in self.encode_some(&stored[done..], &mut encoders)? {
                    let slot = &mut slots[done];
                    if let Some(Encoded { bytes, value_checksum }) = record {
                        out.write_all(&bytes)?;
                        (slot.place, slot.len) = (header.len, bytes.len() as u32);
                        header.len += bytes.len() as u64;
                        section.entries += u32::from(slot.tag.is_counted());
                        section.slots += 1;
                        written((slot.tag, value_checksum));
                    }
                    done += 1;
                }
                progress(shard as u64 * STEPS + done as u64 * STEPS / stored.len() as u64, SHARDS as u64 * STEPS);
            }
            // The same tags in the same order take the same places, so the table still fits.
            table = table::build(&slots, buckets);
            write_at(out, section.table_start(), &table)?;
            header.sections[shard] = section;
        }
        write_at(out, 0, &header.to_bytes())?;
        Ok(header.sections.iter().map(|section| u64::from(section.entries)).sum())
    }

    /// The records for the first few megabytes of `slots`, with each encoder on a thread of its own.
    fn encode_some(&self, slots: &[Slot], encoders: &mut [Encoder]) -> io::Result<Vec<Option<Encoded>>> {
        const BYTES: u64 = 4 << 20;
        let before_each =
            slots.iter().scan(0, |bytes, slot| Some(std::mem::replace(bytes, *bytes + slot.stored_bytes())));
        let count = before_each.take_while(|bytes| *bytes < BYTES).count();
        let encode = |(slots, encoder): (&[Slot], &mut Encoder)| -> io::Result<Vec<_>> {
            let mut encode = |Unpacked { key, value, trailer }, tag| {
                let bytes = encoder.encode(tag, &key, &value, Trailer { compile_micros: 0, ..trailer })?;
                Ok(Encoded { bytes, value_checksum: trailer.value_checksum })
            };
            slots.iter().map(|slot| self.read(slot)?.map(|entry| encode(entry, slot.tag)).transpose()).collect()
        };
        let mut shares = slots[..count].chunks(count.div_ceil(encoders.len())).zip(encoders);
        let own = shares.next();
        thread::scope(|scope| {
            let spawn = |share| thread::Builder::new().spawn_scoped(scope, move || encode(share));
            let others = shares.map(spawn).collect::<io::Result<Vec<_>>>()?;
            let mut records = own.map_or(Ok(Vec::new()), encode)?;
            for other in others {
                records.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Ok(records)
        })
    }

    /// The labels for one section, and its slots as yet without records.
    fn relabel(&self, stored: &[Slot]) -> (Vec<u8>, Vec<v1::Slot>) {
        let mut labels = Labels::default();
        let relabel = |slot: &Slot| {
            let mut apps = self.catalog.apps(slot);
            apps.retain(|app| self.selector.apps.is_empty() || self.selector.names_app(app));
            let (driver, apps) = (labels.driver_id(self.catalog.names.driver(slot.label)), labels.apps_id(&apps));
            v1::Slot { tag: slot.tag, place: 0, len: 0, driver, apps, last_use: 0, is_protected: false }
        };
        let slots = stored.iter().map(relabel).collect();
        (labels.take_unsaved(), slots)
    }
}

fn write_at(out: &mut (impl Write + Seek), offset: u64, bytes: &[u8]) -> io::Result<()> {
    out.seek(SeekFrom::Start(offset))?;
    out.write_all(bytes)
}
