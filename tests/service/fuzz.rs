//! The fuzz targets, on seeded mutations of their seeds. `DOCWORKER_PROOF=long` tries 100 times as
//! many.

#[path = "../fuzz/targets/mod.rs"]
mod targets;

use std::path::Path;

use fastrand::Rng;

use crate::parts::is_long_proof;
use targets::mutation::mutate;

const WORDS: [&str; 6] = ["all", "block", "end", "gridSpan", "ilvl", "sz"];

#[test]
fn every_target_survives_mutations_of_its_seeds() {
    let rounds = if is_long_proof() { 5_000 } else { 50 };
    for target in targets::TARGETS {
        let (seeds, mut accepted) = (target.seeds(None), 0);
        for round in 0..rounds {
            let mut random = Rng::with_seed(round);
            let mut input = random.choice(&seeds).unwrap().clone();
            for _ in 0..random.u8(1..4) {
                mutate(
                    &mut input,
                    random.choice(&seeds).unwrap(),
                    &WORDS,
                    &mut random,
                );
            }
            let outcome = std::panic::catch_unwind(|| (target.run)(&input));
            accepted += u64::from(outcome.unwrap_or_else(|_| {
                let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(target.name);
                std::fs::write(&path, &input).unwrap();
                panic!("round {round} fails; its input is {}", path.display())
            }));
        }
        println!("{}: {accepted} of {rounds} accepted", target.name);
        // A target that refuses everything tests nothing behind its parser.
        assert!(accepted * 50 >= rounds, "{}", target.name);
    }
}
