//! Gives libFuzzer the target that `FUZZ_TARGET` names. `run` builds and starts it.

#![no_main]

#[path = "../support/operations.rs"]
mod operations;
#[path = "../support/parts.rs"]
mod parts;
mod targets;

use std::sync::{LazyLock, Mutex};
use std::{env, fs, panic};

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target, fuzzer_mutate};

use targets::{TARGETS, Target, mutation};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap();
    let target = TARGETS.iter().find(|target| target.name == name);
    target.expect("there is no such target")
});
static SEEDS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let files = targets::files_in("seeds".as_ref());
    files.iter().map(|path| fs::read(path).unwrap()).collect()
});
/// The lines of libFuzzer's dictionary, without their quotation marks.
static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let lines = fs::read_to_string("dictionary").unwrap().leak().lines();
    lines.map(|line| line.trim_matches('"')).collect()
});
/// The name for a finding at the place of the latest panic, and that panic's message.
static PANIC: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

fn start() {
    if fs::create_dir("seeds").is_ok() {
        let corpus = env::var_os("DOCWORKER_CORPUS").map(Into::into);
        for (number, seed) in TARGET.seeds(corpus).iter().enumerate() {
            fs::write(format!("seeds/{number}"), seed).unwrap();
        }
    }
    panic::set_hook(Box::new(|info| {
        let place = info.location().unwrap();
        let file = place.file().rsplit('/').take(3).collect::<Vec<_>>();
        let name = format!("findings/panic-{}-{}", file.join("-"), place.line());
        *PANIC.lock().unwrap() = (name, info.to_string());
    }));
}

// A panic does not end the run. The first input for each place that panics is kept.
fuzz_target!(init: start(), |bytes: &[u8]| -> Corpus {
    if panic::catch_unwind(|| (TARGET.run)(bytes)).is_ok() {
        return Corpus::Keep;
    }
    let (name, message) = &*PANIC.lock().unwrap();
    eprintln!("{message}");
    if !fs::exists(name).unwrap() {
        fs::write(name, bytes).unwrap();
    }
    Corpus::Reject
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let (mut bytes, donor) = (data[..size].to_vec(), random.choice(&*SEEDS).unwrap());
    // Changing single bytes seldom leaves a long text well formed.
    let is_text = !bytes.iter().skip(1).take(200).any(|byte| *byte == 0);
    if random.u8(..10) < if is_text { 8 } else { 3 } {
        mutation::mutate(&mut bytes, donor, &WORDS, &mut random);
    }
    if bytes == data[..size] || bytes.len() > max_size {
        return fuzzer_mutate(data, size, max_size);
    }
    data[..bytes.len()].copy_from_slice(&bytes);
    bytes.len()
});
