//! A program written against the first release, which every later one must compile and run.
//! Never edit or format `api.rs`.
//!
//! The program runs as a doctest, which has a process, and so a working directory, of its own.
//!
//! ```
//! mod program {
#![doc = include_str!("api.rs")]
//!     pub fn run() {
//!         main().unwrap();
//!     }
//! }
//!
//! fn main() -> std::io::Result<()> {
//!     let (folder, manifest) = (tempfile::tempdir()?, "scenarios/manifests/checkout.yaml");
//!     std::fs::create_dir_all(folder.path().join("scenarios/manifests"))?;
//!     std::fs::copy(manifest, folder.path().join(manifest))?;
//!     std::fs::copy("tests/released/peak.yaml", folder.path().join("peak.yaml"))?;
//!     std::env::set_current_dir(&folder)?;
//!     program::run();
//!     assert!(folder.path().join("out/summary.json").is_file());
//!     Ok(())
//! }
//! ```
