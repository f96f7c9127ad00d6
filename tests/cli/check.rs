//! `check` and `init`, on the simulated cloud. A run shows several mistakes, as it should to users.

mod account;
mod fixture;
mod init;
mod machines;
mod networks;
mod quota;
