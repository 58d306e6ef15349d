#[macro_use]
mod contract;
mod embedded;
mod model;
