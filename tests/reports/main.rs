//! Every report format, read back by what reads it in real life; and packaging, and the CI recipes.

#[path = "../project.rs"]
mod project;

mod action;
mod contract;
mod findings;
mod init;
mod manual;
mod masking;
mod mutants;
mod packaging;
mod page;
mod partial;
mod quoting;
mod readers;
mod recipes;
mod secrets;
mod suite;
mod summary;
