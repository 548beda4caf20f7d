//! What each command does.

mod session;

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::checkpointer::Checkpointer;
use super::growth::Bounds;
use super::hot::Hot;
use super::merging::{self, Merger, Templates};
use super::watch::MemoryLimit;
use super::{combining, editing, files, history, pdf_join};
use crate::libreoffice::{Office, Setup};
use crate::protocol::ids::SessionKey;
use crate::protocol::worker::{Done, Job, Welcome};
use crate::protocol::{Answer, Command, Edited, Error, Export, JoinPdfs, Merge, Reverted, Timing};
use crate::render::{self, PageCache, Renderers};
use crate::store::Store;
use crate::system::memory;
use docx::{Document, Limits};
use session::{Applied, Charge};

pub struct Engine {
    store: Store,
    limits: Limits,
    max_output: u64,
    bounds: Bounds,
    hot: HashMap<SessionKey, Hot>,
    templates: Templates,
    checkpointer: Checkpointer,
    renderers: Rc<RefCell<Renderers>>,
    /// The latest merge, until its reply has been sent. Its records can be slow to free.
    merge: Option<Merge>,
    /// Where the time of the running command has gone.
    timing: Timing,
    cache_hit: Option<bool>,
}

impl Engine {
    pub fn new(welcome: &Welcome, store: Store) -> io::Result<Self> {
        let office = Office::new(Setup {
            settings: welcome.render.clone(),
            // This link leads to the worker's own release even after the file has been replaced.
            executable: "/proc/self/exe".into(),
            staging: store.staging(),
            fonts: render::font_folders(&welcome.render.font_folders),
            max_bytes: welcome.max_output,
        });
        Ok(Self {
            renderers: Rc::new(RefCell::new(Renderers::new(office))),
            checkpointer: Checkpointer::start(store.clone())?,
            store,
            limits: Limits {
                max_expanded: welcome.max_expanded,
            },
            max_output: welcome.max_output,
            bounds: Bounds {
                file_bytes: welcome.max_document,
                memory: MemoryLimit::find(welcome.max_memory),
            },
            hot: HashMap::new(),
            templates: Templates::default(),
            merge: None,
            timing: Timing::default(),
            cache_hit: None,
        })
    }

    pub fn run(&mut self, job: &Job, command: Command) -> Done {
        if !matches!(command, Command::Merge(_) | Command::Inspect(_)) {
            self.templates.trim();
        }
        let outcome = self.execute(job, command).and_then(|answer| {
            // A committed mutation is never turned into an error.
            if job.mutation.is_none() {
                files::check_size(answer.result.get().len(), self.max_output)?;
            }
            Ok(answer)
        });
        self.report(job, outcome)
    }

    /// Tidies up after a job that was stopped, and so has committed nothing: no poll follows a
    /// commit. If the job `changes` its document, that may be half changed.
    pub fn give_up(&mut self, job: &Job, changes: bool, cause: Error) -> Done {
        if let Some(key) = job.session.filter(|_| changes) {
            self.hot.remove(&key);
        }
        self.templates.trim();
        self.report(job, Err(cause))
    }

    /// Frees what the latest job's reply did not need to wait for.
    pub fn tidy(&mut self) {
        self.merge = None;
    }

    /// Frees what was kept for a job that has not come, and returns the memory to the system.
    pub fn rest(&mut self) {
        self.templates.trim();
        memory::give_back();
    }

    pub fn memory_limit(&self) -> Option<MemoryLimit> {
        self.bounds.memory
    }

    fn report(&mut self, job: &Job, outcome: Result<Answer, Error>) -> Done {
        self.renderers.borrow_mut().end_job();
        let hot = job.session.and_then(|key| self.hot.get(&key));
        let hot_bytes = hot
            .filter(|hot| !hot.log.is_closed())
            .map(Hot::memory_bytes);
        if let (Some(key), None) = (job.session, hot_bytes) {
            self.hot.remove(&key);
        }
        let stored_bytes = (job.session.filter(|_| job.mutation.is_some()))
            .filter(|key| self.hot.get_mut(key).is_none_or(Hot::needs_measuring))
            .map(|key| self.store.stored_bytes(key));
        Done {
            outcome,
            timing: std::mem::take(&mut self.timing),
            hot_bytes,
            cache_hit: self.cache_hit.take(),
            stored_bytes,
        }
    }

    pub fn hot_count(&self) -> usize {
        self.hot.len()
    }

    pub fn unload(&mut self, key: SessionKey, cold: bool) {
        let hot = self.hot.remove(&key);
        if cold && hot.is_some_and(|hot| hot.log.unapplied() > 0) {
            self.checkpointer.request(key);
        }
    }

    /// Lets every document go cold.
    pub fn finish(mut self) {
        for key in self.hot.keys().copied().collect::<Vec<_>>() {
            self.unload(key, true);
        }
        self.checkpointer.finish();
    }

    fn execute(&mut self, job: &Job, command: Command) -> Result<Answer, Error> {
        let (limits, max_output) = (self.limits, self.max_output);
        let renderers = Rc::clone(&self.renderers);
        (renderers.borrow_mut().office).begin_job(job.owner, job.deadline);
        let import =
            |open, converting| files::open(given(&job.input), open, converting, limits, &renderers);
        let export = |document: &Document,
                      cache: Option<&mut PageCache>,
                      asked: &Export,
                      timing: &mut Timing| {
            timed(&mut timing.serialize_ms, || {
                let (document, warning) = editing::as_asked(document, asked, limits, &renderers);
                let (output, renderers) = (given(&job.output), &mut renderers.borrow_mut());
                let cache = cache.filter(|_| matches!(document, Cow::Borrowed(_)));
                let mut exported =
                    files::export(&document, cache, asked, output, max_output, renderers)?;
                exported.warnings.extend(warning);
                Ok::<_, Error>(exported)
            })
        };
        let join_pdfs = |asked: &JoinPdfs, timing: &mut Timing| {
            timed(&mut timing.execute_ms, || {
                let joined = pdf_join::join_pdfs(asked, given(&job.output), max_output)?;
                Ok::<_, Error>(Answer::new(&joined))
            })
        };

        match command {
            Command::Create(create) => self.create(job, &create.name, || {
                editing::create(&create, job.input.as_deref(), limits, &renderers)
            }),
            Command::Open(open) => self.create(job, &open.name, || import(&open, None)),
            Command::Read(read) => self.look(job, |document, cache, timing| {
                let excerpt = timed(&mut timing.execute_ms, || {
                    if read.page.is_none() {
                        return Ok(document.excerpt(&read)?);
                    }
                    let pages = cache.pagination(document, "page", &mut renderers.borrow_mut())?;
                    Ok::<_, Error>(document.excerpt_on(&read, pages)?)
                })?;
                Ok(timed(&mut timing.serialize_ms, || Answer::new(&excerpt)))
            }),
            Command::Find(find) => self.look(job, |document, cache, timing| {
                let found = timed(&mut timing.execute_ms, || {
                    if !find.pages {
                        return Ok(document.search(&find)?);
                    }
                    let pages = cache.pagination(document, "pages", &mut renderers.borrow_mut())?;
                    Ok::<_, Error>(document.search_on(&find, pages)?)
                })?;
                Ok(Answer::new(&found))
            }),
            Command::Export(asked) => self.look(job, |document, cache, timing| {
                Ok(Answer::new(&export(document, Some(cache), &asked, timing)?))
            }),
            Command::Convert(mut convert) => {
                let reference = convert.reference.take();
                let (open, asked) = convert.into_steps();
                let imported = timed(&mut self.timing.load_ms, || {
                    import(&open, Some((asked.format, reference.as_deref())))
                })?;
                let mut exported = export(&imported.document, None, &asked, &mut self.timing)?;
                exported
                    .warnings
                    .retain(|it| !imported.warnings.contains(it));
                exported.warnings.extend(imported.warnings);
                Ok(Answer::new(&exported))
            }
            Command::Compare(mut compare) => {
                compare.export.markup.get_or_insert(true);
                let run = |session: combining::Session, timing: &mut Timing| {
                    let (redline, differences) = timed(&mut timing.execute_ms, || {
                        let office = &mut renderers.borrow_mut().office;
                        combining::compare(&compare, session, limits, office)
                    })?;
                    let mut exported = export(&redline.document, None, &compare.export, timing)?;
                    exported.warnings.extend(redline.warnings);
                    exported.differences = differences;
                    Ok(Answer::new(&exported))
                };
                match job.session {
                    Some(_) => self.examine(job, |document, log, timing| {
                        run(Some((document, log)), timing)
                    }),
                    None => run(None, &mut self.timing),
                }
            }
            Command::Join(join) => {
                if let Some(asked) = pdf_join::instead_of(&join)? {
                    return join_pdfs(&asked, &mut self.timing);
                }
                let joined = timed(&mut self.timing.execute_ms, || {
                    combining::join(&join, limits, &mut renderers.borrow_mut().office)
                })?;
                let mut exported = export(&joined.document, None, &join.export, &mut self.timing)?;
                exported.warnings.extend(joined.warnings);
                Ok(Answer::new(&exported))
            }
            Command::Merge(mut merge) => {
                if let Some(staged) = &job.data {
                    let load = || merging::load_data(staged, self.bounds.memory);
                    merge.data = timed(&mut self.timing.load_ms, load)?;
                }
                let merge = &*self.merge.insert(merge);
                let loaded = timed(&mut self.timing.load_ms, || {
                    self.templates.load(
                        given(&job.input),
                        merge,
                        limits,
                        &mut renderers.borrow_mut().office,
                    )
                })?;
                let merger = Merger {
                    loaded,
                    merge,
                    limits,
                    max_output,
                    renderers: &renderers,
                };
                let exported = timed(&mut self.timing.execute_ms, || {
                    merger.run(given(&job.output))
                });
                Ok(Answer::new(&exported?))
            }
            Command::Inspect(template) => {
                // A batch inspects its template before it merges, so the two share what is compiled.
                let merge = Merge::default().with_template(&template.into());
                let loaded = timed(&mut self.timing.load_ms, || {
                    let office = &mut renderers.borrow_mut().office;
                    self.templates
                        .load(given(&job.input), &merge, limits, office)
                })?;
                Ok(Answer::new(loaded.template.inspection()))
            }
            Command::JoinPdfs(asked) => join_pdfs(&asked, &mut self.timing),
            Command::Fonts(_) => Ok(Answer::new(&renderers.borrow_mut().fonts())),
            Command::Check(_) => {
                let office = &mut renderers.borrow_mut().office;
                Ok(Answer::new(&super::check::run(
                    office,
                    &self.store.staging(),
                )))
            }
            Command::Edit(edit) if edit.dry_run => self.examine(job, |document, _, timing| {
                let ops = timed(&mut timing.execute_ms, || {
                    editing::in_context(&edit, limits, &renderers, |it| {
                        document.dry_run(&edit.ops, it)
                    })
                })?;
                Ok(Answer::new(&Edited { ops, dry_run: true }))
            }),
            Command::Edit(edit) => self.edit(job, |document, _| {
                let edited = editing::in_context(&edit, limits, &renderers, |it| {
                    document.edit(&edit.ops, it)
                })?;
                let answer = Answer::new(&Edited {
                    ops: edited.results,
                    dry_run: false,
                });
                Ok(Applied {
                    answer,
                    change: to_json(&edited.change),
                    charge: Charge::Growth,
                })
            }),
            Command::History(_) => {
                self.examine(job, |_, log, _| Ok(Answer::new(&history::list(log)?)))
            }
            Command::Revert(revert) => self.edit(job, |document, log| {
                let reverted_to = revert.revision;
                let change = history::back_to(log, reverted_to)?;
                let charge = if history::undoes_latest_edit(log, reverted_to)? {
                    Charge::Nothing
                } else {
                    Charge::Log
                };
                document.replay(&change)?;
                Ok(Applied {
                    answer: Answer::new(&Reverted { reverted_to }),
                    change: to_json(&change),
                    charge,
                })
            }),
            Command::Close(_) => self.close(job),
            Command::Fetch(_)
            | Command::List(_)
            | Command::Status(_)
            | Command::Metrics(_)
            | Command::Report(_) => {
                unreachable!("the router answers these itself")
            }
        }
    }
}

fn given(path: &Option<impl AsRef<Path>>) -> &Path {
    let path = path.as_ref();
    path.expect("the router stages what a command needs")
        .as_ref()
}

fn to_json(value: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("changes and replies are plain data")
}

fn timed<T>(milliseconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let output = work();
    let earlier = Duration::from_secs_f64(*milliseconds / 1000.0);
    *milliseconds = Timing::milliseconds(earlier + start.elapsed());
    output
}
