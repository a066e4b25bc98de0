//! Writing a pack. Its bytes depend on the entries and their labels alone: not on the order of
//! the puts, the times, or the tiers.

use super::header::{self, Header, Section};
use crate::admin::{Filter, Progress};
use crate::disk::{Disk, Unpacked};
use crate::format::codec::{Effort, Encoder};
use crate::format::frame;
use crate::format::labels::{AppsId, Labels};
use crate::format::record::{self, Trailer};
use crate::format::slot::{SHARDS, Slot, Usage};
use crate::format::table;
use crate::format::training::Samples;
use crate::session::Patience;
use crate::{Entry, Error, Selector, Space, Store};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Cursor, Seek, SeekFrom, Write};
use std::path::Path;
use std::thread;

impl Store {
    /// Writes the selected entries to a pack, and returns how many. The file appears whole or not
    /// at all. With `selector.apps`, the pack names no other application.
    pub fn export(&self, selector: &Selector, path: &Path, progress: Progress<'_>) -> Result<u64, Error> {
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("it exists, and is not a plain file").into());
        }
        let unfinished =
            path.with_added_extension(format!("{:08x}.unfinished", RandomState::new().hash_one(path) as u32));
        let mut out = BufWriter::with_capacity(1 << 20, fs::File::create_new(&unfinished)?);
        let written = self.export_to(selector, &mut out, progress).and_then(|entries| {
            out.flush()?;
            out.get_ref().sync_data()?;
            fs::rename(&unfinished, path)?;
            Ok(entries)
        });
        written.inspect_err(|_| _ = fs::remove_file(&unfinished))
    }

    fn threads(&self) -> usize {
        if self.settings().no_thread {
            1
        } else {
            thread::available_parallelism().map_or(1, |cores| cores.get().min(8))
        }
    }

    fn export_to(
        &self,
        selector: &Selector,
        out: &mut (impl Write + Seek),
        progress: Progress<'_>,
    ) -> Result<u64, Error> {
        self.session().disk()?;
        let Some(disk) = self.disk_to_read(Patience::Operator)? else {
            out.write_all(&Header { len: header::LEN, ..Header::default() }.to_bytes())?;
            return Ok(0);
        };
        let labels = disk.labels()?;
        let select = |filter: &mut Filter<'_>, shard| -> io::Result<Vec<Slot>> {
            let mut selected = Vec::new();
            for slot in disk.shard_slots(shard)? {
                // Notes are about this machine, and may hold its paths.
                if filter.accepts_slot(&slot)
                    && slot.tag.space() != Some(Space::Notes)
                    && filter.accepts_stored_key(&disk, &slot)?
                {
                    selected.push(slot);
                }
            }
            Ok(selected)
        };
        let source = Source { disk: &disk, labels: &labels, selector, threads: self.threads() };
        let mut filter = Filter::for_store(&disk, selector, &labels)?;
        let dictionary = source.train(|shard| select(&mut filter, shard))?;
        let mut filter = Filter::for_store(&disk, selector, &labels)?;
        Ok(source.write(out, dictionary, |shard| select(&mut filter, shard), &mut |_| {}, progress)?)
    }

    /// A pack of `entries`, in memory. Those that have changed or gone since they were listed are
    /// taken out of the list.
    pub fn pack_entries(&self, entries: &mut Vec<Entry>) -> Result<Vec<u8>, Error> {
        let disk = self.session().disk_or_create()?;
        let select =
            |shard| Ok(entries.iter().map(|entry| entry.slot).filter(|slot| slot.tag.shard() == shard).collect());
        let source =
            Source { disk: &disk, labels: &disk.labels()?, selector: &Selector::default(), threads: self.threads() };
        let (mut out, mut packed) = (Cursor::new(Vec::new()), FxHashSet::default());
        source.write(
            &mut out,
            source.train(select)?,
            select,
            &mut |written| _ = packed.insert(written),
            &mut |_, _| {},
        )?;
        entries.retain(|entry| packed.contains(&(entry.slot.tag.0, entry.checksum)));
        Ok(out.into_inner())
    }
}

struct Source<'a> {
    disk: &'a Disk,
    labels: &'a Labels,
    selector: &'a Selector,
    threads: usize,
}

struct Encoded {
    bytes: Vec<u8>,
    value_checksum: u64,
}

impl Source<'_> {
    /// `None` if the entry is damaged or gone.
    fn read(&self, slot: &Slot) -> io::Result<Option<Unpacked>> {
        Ok(record::if_intact(self.disk.follow(*slot, |slot| self.disk.unpack(slot)))?.flatten())
    }

    fn train(&self, mut select: impl FnMut(usize) -> io::Result<Vec<Slot>>) -> io::Result<Option<Vec<u8>>> {
        // A pack is often opened for a few entries, so its dictionary stays quick to load.
        let mut samples = Samples::to_serve(14 << 20);
        'sampling: for shard in 0..SHARDS {
            for slot in by_tag(select(shard)?).iter().filter(|slot| slot.tag.is_counted()) {
                if samples.is_enough() {
                    break 'sampling;
                }
                self.read(slot)?.inspect(|entry| samples.add(&entry.value));
            }
        }
        Ok(samples.train())
    }

    /// Tells `written` of each record's tag and checksum. Returns the number of entries.
    fn write(
        &self,
        out: &mut (impl Write + Seek),
        dictionary: Option<Vec<u8>>,
        mut select: impl FnMut(usize) -> io::Result<Vec<Slot>>,
        written: &mut dyn FnMut((u64, u64)),
        progress: Progress<'_>,
    ) -> io::Result<u64> {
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
            let stored = by_tag(select(shard)?);
            let (labels, mut slots) = self.relabel(&stored);
            let mut table = table::build(&slots, table::buckets_for(slots.len()));
            let buckets = (table.len() as u64 / table::BUCKET_BYTES) as u32;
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
                        written((slot.tag.0, value_checksum));
                    }
                    done += 1;
                }
                progress(shard as u64 * STEPS + done as u64 * STEPS / stored.len() as u64, SHARDS as u64 * STEPS);
            }
            // The same tags in the same order take the same places, so the table still fits.
            table = table::build(&slots, buckets);
            table::clear_placeholders(&mut table);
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
    fn relabel(&self, stored: &[Slot]) -> (Vec<u8>, Vec<Slot>) {
        let (mut labels, mut known) = (Labels::default(), FxHashMap::default());
        let relabel = |slot: &Slot| {
            let (driver, apps) = *known.entry((slot.driver, slot.usage.apps)).or_insert_with(|| {
                let mut apps = self.labels.apps(slot.usage.apps);
                apps.retain(|app| self.selector.apps.is_empty() || self.selector.names_app(app));
                (labels.driver_id(self.labels.driver(slot.driver)), labels.with_apps(AppsId::default(), &apps))
            });
            Slot { tag: slot.tag, place: 0, len: 0, driver, usage: Usage { apps, ..Usage::default() } }
        };
        let slots = stored.iter().map(relabel).collect();
        (labels.take_unsaved(), slots)
    }
}

fn by_tag(mut slots: Vec<Slot>) -> Vec<Slot> {
    slots.sort_unstable_by_key(|slot| slot.tag);
    slots
}

fn write_at(out: &mut (impl Write + Seek), offset: u64, bytes: &[u8]) -> io::Result<()> {
    out.seek(SeekFrom::Start(offset))?;
    out.write_all(bytes)
}
