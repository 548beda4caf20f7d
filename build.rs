//! Has the executable's relocations packed, where the C library can load them so.
//!
//! Unpacked they take 2 MB, which every process reads at its start and then keeps mapped.

use std::env::var;
use std::process::Command;

/// The first glibc that loads packed relocations.
const GLIBC: (u32, u32) = (2, 36);

fn host_glibc() -> Option<(u32, u32)> {
    let output = Command::new("getconf").arg("GNU_LIBC_VERSION").output();
    let text = String::from_utf8(output.ok()?.stdout).ok()?;
    let mut numbers = text.strip_prefix("glibc ")?.trim().split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if var("HOST") == var("TARGET") && host_glibc() >= Some(GLIBC) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}
