//! The service as its clients meet it: the real executable, real sockets and real signals.

#[path = "../support/libreoffice.rs"]
mod installed;
#[path = "../support/operations.rs"]
mod operations;
#[path = "../support/packages.rs"]
mod packages;
#[path = "../support/parts.rs"]
mod parts;
#[path = "../support/service.rs"]
mod service;
#[path = "../support/web.rs"]
mod web;

mod administration;
mod api;
mod architecture;
mod back_office;
mod backup;
mod bad_input;
mod batch;
mod bounds;
mod chaos;
mod cli;
mod combined_pdf;
mod combining;
mod editing;
mod failing_disk;
mod files;
mod fonts;
mod formats;
mod fuzz;
mod gotenberg;
mod guides;
mod http;
mod libreoffice;
mod mcp;
mod merge;
mod old_store;
mod options;
mod pages;
mod pdf_options;
mod python;
mod rest;
mod revisions;
mod sessions;
mod showcase;
mod stopping;

// These hold or kill workers at fault points, which a release build does not have.
#[cfg(debug_assertions)]
mod metrics;
#[cfg(debug_assertions)]
mod pdf_in;
mod processors;
#[cfg(debug_assertions)]
mod recovery;
#[cfg(debug_assertions)]
mod scheduling;
#[cfg(debug_assertions)]
mod supervision;
