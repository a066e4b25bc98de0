//! Runs workloads on shadercache and on its peers, and writes the table and the chart.

mod chart;
mod lab;
mod measures;
mod probe;
mod report;
mod subjects;
mod workload;

use clap::Parser;
use measures::Part;
use std::path::{Path, PathBuf};
use subjects::Subject;

/// Runs workloads on shadercache and on its peers. It needs about 6 GB of scratch space.
#[derive(Parser)]
struct Args {
    /// Multi-file Mesa caches, as NAME/mesa_shader_cache. The entries of each are a workload
    #[arg(required = true)]
    workloads: Vec<PathBuf>,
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
    let (subjects, parts, mut series) = (or_all(args.subjects), or_all(args.only), Vec::new());
    for workload in &args.workloads {
        let name = workload.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
        let (lab, mut rows) = (lab::Lab::new(workload, &args.mesa, &args.scratch, subjects.clone())?, Vec::new());
        for part in &parts {
            eprintln!("Measuring {name}: {part:?}");
            rows.extend(part.run(&lab)?);
        }
        println!("## {name}\n\n{}\n\n{}\n", lab.workload, report::table(&lab.subjects, &rows));
        series.push((name, rows));
    }
    if let Some(path) = args.chart {
        std::fs::write(path, chart::svg(&series))?;
    }
    Ok(())
}

fn or_all<T: clap::ValueEnum>(chosen: Vec<T>) -> Vec<T> {
    if chosen.is_empty() { T::value_variants().to_vec() } else { chosen }
}
