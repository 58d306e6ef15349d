//! The project's own chores. They drive the built binary, so they build in seconds.

mod bench;
mod dist;
mod history;
mod latency;
#[cfg(unix)]
mod opensearch;
mod programs;
mod ranking;
mod server;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Bench(bench::Bench),
    Latency(latency::Latency),
    Ranking(ranking::Ranking),
    BenchHistory(history::BenchHistory),
    Dist(dist::Dist),
    #[cfg(unix)]
    Opensearch(opensearch::Cluster),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(task) => task.run(),
        Task::Latency(task) => task.run(),
        Task::Ranking(task) => task.run(),
        Task::BenchHistory(task) => task.run(),
        Task::Dist(task) => task.run(),
        #[cfg(unix)]
        Task::Opensearch(task) => task.run(),
    }
}
