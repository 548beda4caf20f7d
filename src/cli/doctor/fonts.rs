//! Whether a worker sees the fonts that stand in for Word's.

use super::{Findings, PATIENCE, RESTART};
use crate::cli::tables::printable;
use crate::client::{Client, Endpoint};
use crate::protocol::{FontListing, Fonts};

/// A font, the Debian package that has it, and what it is needed for.
const STAND_INS: [(&str, &str, &str); 11] = [
    (
        "Liberation Sans",
        "fonts-liberation",
        "Arial, Times New Roman and Courier New",
    ),
    ("Carlito", "fonts-crosextra-carlito", "Calibri"),
    ("Caladea", "fonts-crosextra-caladea", "Cambria"),
    ("Roboto", "fonts-roboto-unhinted", "Aptos"),
    ("DejaVu Sans", "fonts-dejavu", "Verdana and symbols"),
    ("Charis SIL", "fonts-sil-charis", "Georgia"),
    ("P052", "fonts-urw-base35", "Palatino, Century and Bookman"),
    ("Inter Black", "fonts-inter", "Arial Black"),
    ("Noto Sans", "fonts-noto-core", "Segoe UI and other scripts"),
    (
        "Noto Sans CJK SC",
        "fonts-noto-cjk",
        "Chinese, Japanese and Korean",
    ),
    ("Symbola", "fonts-symbola", "emoji"),
];

impl Findings {
    pub(super) fn fonts(&mut self, endpoint: &Endpoint) {
        let mut client = Client::new(endpoint.clone());
        match client.request(Fonts {}).deadline(PATIENCE).send() {
            Ok(response) => self.judge_fonts(&response.result),
            Err(error) => self.problem("fonts", error, "see the service's log"),
        }
    }

    fn judge_fonts(&mut self, listing: &FontListing) {
        let folders =
            (listing.folders.iter()).filter_map(|it| Some((&it.path, it.error.as_ref()?)));
        let files = listing.unreadable.iter().map(|it| (&it.path, &it.error));
        for (path, error) in folders.chain(files) {
            let found = format!("a worker cannot read {}: {error}", printable(path));
            let mend = format!("let the service's user read it; then, with the package, {RESTART}");
            self.warning("font folders", found, &mend);
        }
        let is_seen = |name: &str| listing.families.iter().any(|family| family.name == name);
        let missing = STAND_INS.iter().filter(|(name, ..)| !is_seen(name));
        let (packages, uses): (Vec<_>, Vec<_>) = missing
            .map(|&(_, package, used_for)| (package, used_for))
            .unzip();
        if packages.is_empty() {
            let count = listing.families.len();
            return self.ok(
                "fonts",
                format!("a worker sees {count} families, with every stand-in"),
            );
        }
        let mend = format!("apt install {}", packages.join(" "));
        self.warning(
            "fonts",
            format!("no close stand-in for {}", uses.join("; ")),
            &mend,
        );
    }
}
