//! Tests of the real binary. They share one executable so that linking stays quick.

mod bad_input;
mod baseline;
mod cache;
mod cache_edits;
mod confidence;
mod configuration;
mod context;
#[cfg(unix)]
mod controls;
#[cfg(unix)]
mod docs;
#[cfg(unix)]
mod eval;
mod files;
#[cfg(unix)]
mod fix;
mod fixtures;
mod forges;
#[cfg(unix)]
mod html;
mod identity;
mod manual;
#[cfg(unix)]
mod mcp;
#[cfg(unix)]
mod outside;
mod paths;
mod reports;
#[cfg(unix)]
mod review;
mod rules;
mod secrets;
mod status;
mod support;
mod suppressions;
mod traces;
#[cfg(unix)]
mod triage;
#[cfg(unix)]
mod untrusted;
