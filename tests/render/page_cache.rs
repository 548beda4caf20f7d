//! A document that is drawn page by page is laid out only a few times.

use std::path::Path;

use docworker::internal::render::{Options, PageCache};
use docworker::protocol::Renderer;

use crate::file::*;
use crate::pages::{open, renderers};

#[test]
fn a_hundred_pages_in_either_order_take_four_layouts() {
    let documents =
        [100, 101].map(|count| open(File::new(vec![line("A"); count].join(PAGE_BREAK)).bytes()));
    let renderers = &mut renderers(Renderer::Builtin, Path::new("/nonexistent"));
    for order in [Vec::from_iter(0..100), Vec::from_iter((0..100).rev())] {
        let (mut cache, mut layouts) = (PageCache::default(), 0);
        for index in order {
            // The cache is offered the document that it did not see last, so a layout shows in the count of pages.
            let offered = layouts % 2;
            let rendered =
                cache.with_page(index, &documents[offered], Options::default(), renderers);
            layouts += usize::from(rendered.unwrap().page_count() == 100 + offered);
        }
        assert_eq!(layouts, 4);
        assert!(cache.memory_bytes() > 0);
    }
}
