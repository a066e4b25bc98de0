//! The measures. The subjects take turns within each, and a time is the median of its runs.

use crate::lab::{Lab, Site};
use crate::probe::{APP, Action, disk_bytes};
use crate::report::{Row, Unit};
use crate::subjects::Subject;
use shadercache_core::{Options, Store};
use std::time::{Duration, SystemTime};

const CAP_MIB: u64 = 1024;
const SMALL_CAP_MIB: u64 = 64;
const BIG: u64 = 100_000;
const RUNS: u64 = 15;
/// A time of some microseconds varies much from one process to the next.
const FIRST_HIT_RUNS: u64 = 101;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Part {
    Small,
    Big,
    Scale,
    Burst,
    Full,
    Eviction,
    Contention,
    Frames,
}

type Rows = anyhow::Result<Vec<Row>>;
type Figures = Vec<(Subject, Vec<f64>)>;

impl Part {
    pub fn run(self, lab: &Lab) -> Rows {
        match self {
            Part::Small => small(lab),
            Part::Big => big(lab),
            Part::Scale => scale(lab),
            Part::Burst => burst(lab),
            Part::Full => full(lab),
            Part::Eviction => eviction(lab),
            Part::Contention => contention(lab),
            Part::Frames => frames(lab),
        }
    }
}

fn once(sites: &[Site<'_>], measure: impl Fn(&Site<'_>) -> anyhow::Result<Vec<f64>>) -> anyhow::Result<Figures> {
    sites.iter().map(|site| Ok((site.subject, measure(site)?))).collect()
}

/// Makes one of each figure's values in several runs.
fn combine(runs: &[Figures], into_one: impl Fn(Vec<f64>) -> f64) -> Figures {
    let one = |site: usize, figure: usize| into_one(runs.iter().map(|run| run[site].1[figure]).collect());
    let of_site = |(site, (subject, figures)): (usize, &(Subject, Vec<f64>))| {
        (*subject, (0..figures.len()).map(|figure| one(site, figure)).collect())
    };
    runs[0].iter().enumerate().map(of_site).collect()
}

/// Each figure's median over `runs` runs.
fn medians(runs: u64, run: impl Fn(u64) -> anyhow::Result<Figures>) -> anyhow::Result<Figures> {
    Ok(combine(&(0..runs).map(run).collect::<anyhow::Result<Vec<_>>>()?, |all| quantile(all, 0.5)))
}

fn repeat(sites: &[Site<'_>], action: Action) -> anyhow::Result<Figures> {
    medians(RUNS, |_| once(sites, |site| site.run(action.clone())))
}

fn first_hit(sites: &[Site<'_>], entry: u64) -> anyhow::Result<Figures> {
    medians(FIRST_HIT_RUNS, |_| once(sites, |site| site.run(Action::Start(entry..entry + 1))))
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}

fn row(name: impl Into<String>, unit: Unit, figures: &Figures, index: usize) -> Row {
    Row::new(name.into(), unit, figures.iter().map(|(subject, figures)| (*subject, figures[index])).collect())
}

fn fill(sites: &[Site<'_>], entries: u64) -> anyhow::Result<Figures> {
    let peaks = once(sites, |site| site.run(Action::Fill(entries)))?;
    sites.iter().try_for_each(Site::settle)?;
    Ok(peaks)
}

fn small(lab: &Lab) -> Rows {
    let sites = lab.sites(CAP_MIB, |_| true)?;
    fill(&sites, APP)?;
    let start = repeat(&sites, Action::Start(0..APP))?;
    let disk = once(&sites, |site| {
        let before = disk_bytes(&site.path());
        if site.subject.is_ours() {
            Store::open(&Options { dir: Some(site.path()), ..Options::default() }).compact(&mut |_, _| {})?;
        }
        let after = disk_bytes(&site.path());
        site.run(Action::Start(0..APP))?;
        Ok(vec![before as f64, after as f64])
    })?;
    Ok(vec![
        row("Warm start, small store", Unit::Millis, &start, 0).charted(),
        row("Closing after that", Unit::Millis, &start, 1).charted(),
        row("Disk, 1,200 entries as put", Unit::Mebibytes, &disk, 0).charted(),
        row("Disk after `compact`", Unit::Mebibytes, &disk, 1).charted(),
    ])
}

fn big(lab: &Lab) -> Rows {
    let sites = lab.sites(CAP_MIB, |_| true)?;
    let mut peaks = fill(&sites, BIG)?;
    peaks.retain(|(subject, _)| subject.is_ours());
    let disk = once(&sites, |site| Ok(vec![disk_bytes(&site.path()) as f64]))?;

    let old = 3 * APP..4 * APP;
    let first_again = once(&sites, |site| site.run_warm(Action::Start(old.clone())))?;
    let second_again = once(&sites, |site| site.run(Action::Start(old.clone())))?;
    once(&sites, |site| site.run(Action::Upkeep))?;
    sites.iter().try_for_each(Site::settle)?;
    let warm = repeat(&sites, Action::Start(old.clone()))?;
    let first_hit = first_hit(&sites, old.start)?;
    once(&sites, |site| site.run_warm(Action::Miss))?;
    let miss = medians(5, |_| once(&sites, |site| site.run(Action::Miss)))?;
    let aged_entry = |run| (5 + run) * APP..(5 + run) * APP + 1;
    let first_aged_hit = medians(RUNS, |run| once(&sites, |site| site.run(Action::Start(aged_entry(run)))))?;
    let random_hits = |share| Action::RandomHits { among: 20 * APP..60 * APP, share, shares: 5 };
    let aged = medians(5, |share| once(&sites, |site| site.run_warm(random_hits(share))))?;
    let cold = medians(5, |_| {
        once(&sites, |site| site.drop_page_cache().and_then(|()| site.run(Action::Start(old.clone()))))
    })?;
    let after_cold = repeat(&sites, Action::Start(old.clone()))?;
    let all = once(&sites, |site| site.run(Action::Start(0..BIG)))?;
    Ok(vec![
        row("An old application's first launch again, big", Unit::Millis, &first_again, 0).charted(),
        row("Closing after its second", Unit::Millis, &second_again, 1),
        row("Warm start, big store", Unit::Millis, &warm, 0).charted(),
        row("Cold start, big store", Unit::Millis, &cold, 0).charted(),
        row("Warm start after that cold one", Unit::Millis, &after_cold, 0),
        row("Open plus first hit, big", Unit::Micros, &first_hit, 0).charted(),
        row("Open plus first hit, on an aged entry", Unit::Micros, &first_aged_hit, 0).charted(),
        row("Miss, big", Unit::Micros, &miss, 0).charted(),
        row("Random hit on aged entries, big", Unit::Micros, &aged, 0).charted(),
        row("Heap after 9,600 of those", Unit::Mebibytes, &aged, 1),
        row("Entries lost, big", Unit::Count, &all, 2),
        row("Of the old application's, lost", Unit::Count, &warm, 2),
        row("Disk, big", Unit::Mebibytes, &disk, 0),
        row("Peak disk while filling it", Unit::Mebibytes, &peaks, 0),
    ])
}

fn scale(lab: &Lab) -> Rows {
    let mut rows = Vec::new();
    for (entries, name) in [(1000, "1,000"), (1_000_000, "1,000,000")] {
        let mut sites = lab.sites(4 * CAP_MIB, Subject::is_ours)?;
        sites.iter_mut().for_each(|site| site.max_value_len = 256);
        fill(&sites, entries)?;
        let first_hit = first_hit(&sites, 7)?;
        rows.push(row(format!("Open plus first hit, {name} entries of 256 bytes"), Unit::Micros, &first_hit, 0));
        if entries > BIG {
            let hits = once(&sites, |site| site.run(Action::RandomHits { among: 0..entries, share: 0, shares: 10 }))?;
            rows.push(row("Random hit among those", Unit::Micros, &hits, 0));
            rows.push(row("Heap after 100,000 of those", Unit::Mebibytes, &hits, 1));
        }
    }
    Ok(rows)
}

fn burst(lab: &Lab) -> Rows {
    const PROCESSES: u64 = 4;
    let in_new_caches = |runs, measure: &dyn Fn(&Site<'_>) -> anyhow::Result<Vec<f64>>| {
        medians(runs, |_| {
            once(&lab.sites_for_puts(CAP_MIB, |_| true)?, |site| site.settle().and_then(|()| measure(site)))
        })
    };
    let burst = in_new_caches(RUNS, &|site| site.run(Action::Burst { app: 0, start: None }))?;
    let mut deferred = in_new_caches(5, &|site| site.run(Action::Defer))?;
    deferred.retain(|(subject, _)| subject.is_mesa() || *subject == Subject::Rust);
    let together = in_new_caches(5, &|site| {
        let start = Some(SystemTime::now() + Duration::from_millis(400));
        let running =
            (0..PROCESSES).map(|app| site.spawn(Action::Burst { app, start })).collect::<anyhow::Result<Vec<_>>>()?;
        let figures = running.into_iter().map(|process| process.figures()).collect::<anyhow::Result<Vec<_>>>()?;
        Ok(vec![
            figures.iter().map(|figures| figures[0]).fold(0.0, f64::max),
            figures.iter().map(|figures| figures[2]).sum(),
        ])
    })?;
    Ok(vec![
        row("Burst of 1,200 puts, until stored", Unit::Millis, &burst, 0).charted(),
        row("The caller's own time in a put", Unit::Micros, &burst, 1).charted(),
        row("The caller's own time in a `try_put`", Unit::Micros, &deferred, 0).charted(),
        row("Four processes putting at once", Unit::Millis, &together, 0).charted(),
        row("Of their 4,800 puts, lost", Unit::Count, &together, 1),
    ])
}

/// The cap is four applications' worth, so that the caches are full with any workload.
fn full(lab: &Lab) -> Rows {
    const APPS: u64 = 30;
    let cap_mib = (4 * (0..APP).map(|entry| lab.workload.value(entry).len() as u64).sum::<u64>()).div_ceil(1 << 20);
    let sites = lab.sites_for_puts(cap_mib, Subject::has_cap)?;
    fill(&sites, APPS * APP)?;
    let runs = (APPS..APPS + RUNS).map(|app| once(&sites, |site| site.run(Action::PutAndClose(app))));
    let worst = combine(&runs.collect::<anyhow::Result<Vec<_>>>()?, |all| quantile(all, 1.0));
    Ok(vec![
        row("Slowest of 18,000 puts, in a full store", Unit::Millis, &worst, 0).charted(),
        row("Slowest of 15 closes after those", Unit::Millis, &worst, 1).charted(),
    ])
}

fn eviction(lab: &Lab) -> Rows {
    let play = |seed| {
        once(&lab.sites(SMALL_CAP_MIB, Subject::has_cap)?, |site| site.run(Action::Play { seed, has_upkeep: true }))
    };
    let seeds = (1..=3).map(play).collect::<anyhow::Result<Vec<_>>>()?;
    let named = |(figures, seed): (&Figures, u64)| {
        let chances = figures.first().map_or(0.0, |(_, figures)| figures[1]);
        row(format!("Recompiles under 64M, seed {seed} (of {chances})"), Unit::Count, figures, 0)
    };
    let mut rows: Vec<_> = seeds.iter().zip(1..).map(named).collect();
    let (totals, peaks) = (combine(&seeds, |all| all.iter().sum()), combine(&seeds, |all| quantile(all, 1.0)));
    rows.push(row("Recompiles under 64M, all seeds", Unit::Count, &totals, 0).charted());
    rows.push(row("Upkeep after each of those launches", Unit::Millis, &combine(&seeds, |all| quantile(all, 0.5)), 5));
    let hurried = |seed| {
        once(&lab.sites(SMALL_CAP_MIB, Subject::is_ours)?, |site| site.run(Action::Play { seed, has_upkeep: false }))
    };
    let mut hurried = combine(&(1..=3).map(hurried).collect::<anyhow::Result<Vec<_>>>()?, |all| all.iter().sum());
    hurried.extend(totals.iter().filter(|(subject, _)| subject.is_mesa()).cloned());
    rows.push(row("Recompiles if upkeep never gets time", Unit::Count, &hurried, 0).charted());
    rows.push(row("Peak disk under that cap", Unit::Mebibytes, &peaks, 2));
    let dirtied = totals.iter().map(|(subject, totals)| (*subject, vec![totals[3] / totals[4]])).collect();
    rows.push(row("Bytes dirtied for each byte put, under that cap", Unit::Count, &dirtied, 0).charted());
    Ok(rows)
}

fn latency_rows(what: &str, latencies: Figures, quantiles: &[(&str, f64)]) -> Vec<Row> {
    let row = |(name, share): &(&str, f64)| {
        let values = latencies.iter().map(|(subject, all)| (*subject, quantile(all.clone(), *share)));
        Row::new(format!("{what}: {name}"), Unit::Micros, values.collect())
    };
    quantiles.iter().map(row).collect()
}

fn contention(lab: &Lab) -> Rows {
    let mut rows = Vec::new();
    for (what, processes, threads) in
        [("Hits on two threads, beside a writer", 1, 2), ("Hits in two processes, beside a writer", 2, 1)]
    {
        let sites = lab.sites(CAP_MIB, |_| true)?;
        fill(&sites, APP)?;
        let latencies = once(&sites, |site| {
            let _writer = site.spawn(Action::Write)?;
            let readers =
                (0..processes).map(|_| site.spawn(Action::Read { threads })).collect::<anyhow::Result<Vec<_>>>()?;
            Ok(readers.into_iter().map(|reader| reader.figures()).collect::<anyhow::Result<Vec<_>>>()?.concat())
        })?;
        rows.extend(latency_rows(what, latencies, &[("median", 0.5), ("p99", 0.99), ("worst", 1.0)]));
    }
    Ok(rows)
}

/// A second process writes past the cap. `disk_cache.h` has no put that defers.
fn frames(lab: &Lab) -> Rows {
    let mut rows = Vec::new();
    for (what, max_value_len) in
        [("A render thread's calls, values cut to 64 KiB", 64 << 10), ("The same, uncut", usize::MAX)]
    {
        let mut sites = lab.sites(SMALL_CAP_MIB, |subject| subject.has_cap() && subject != Subject::DiskCacheH)?;
        sites.iter_mut().for_each(|site| site.max_value_len = max_value_len);
        fill(&sites, 20 * APP)?;
        let latencies = once(&sites, |site| {
            let _writer = site.spawn(Action::Write)?;
            site.run(Action::Frames)
        })?;
        rows.extend(latency_rows(what, latencies, &[("p99.9", 0.999), ("worst", 1.0)]));
    }
    Ok(rows)
}
