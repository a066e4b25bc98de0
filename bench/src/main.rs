//! Runs one workload on shadercache and on its peers, and writes the table and the chart.

mod chart;
mod lab;
mod measures;
mod probe;
mod report;
mod subjects;
mod workload;

use clap::Parser;
use measures::Part;
use std::path::PathBuf;
use subjects::Subject;

/// Runs one workload on shadercache and on its peers. It needs about 6 GB of scratch space.
#[derive(Parser)]
struct Args {
    /// A multi-file Mesa cache (a `mesa_shader_cache` folder), whose entries are the workload
    workload: PathBuf,
    /// Mesa 26's libgallium, with its symbol table
    #[arg(long, value_name = "FILE")]
    mesa: PathBuf,
    /// Draw the ratios as an SVG chart
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Where to keep the stores; it should be a real disk
    #[arg(long, value_name = "DIR", default_value = "target")]
    scratch: PathBuf,
    /// Run only these parts
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Run only these caches
    #[arg(long, value_delimiter = ',')]
    subjects: Vec<Subject>,
}

fn main() -> anyhow::Result<()> {
    if let Ok(order) = std::env::var(probe::ORDER_VARIABLE) {
        return probe::serve(&order);
    }
    let args = Args::parse();
    let lab = lab::Lab::new(&args.workload, &args.mesa, &args.scratch, or_all(args.subjects))?;
    let mut rows = Vec::new();
    for part in or_all(args.only) {
        eprintln!("Measuring: {part:?}");
        rows.extend(part.run(&lab)?);
    }
    println!("{}\n\n{}", lab.workload, report::table(&lab.subjects, &rows));
    if let Some(path) = args.chart {
        std::fs::write(path, chart::svg(&rows))?;
    }
    Ok(())
}

fn or_all<T: clap::ValueEnum>(chosen: Vec<T>) -> Vec<T> {
    if chosen.is_empty() { T::value_variants().to_vec() } else { chosen }
}
