//! A progress bar that appears only when the work turns out to be long.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use sch_core::Progress;

/// Work that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(700);
const REDRAW: Duration = Duration::from_millis(100);
/// The positions of the bar.
const STEPS: u64 = 1000;

/// Workers only note their progress. A thread of its own draws it, so that a step that cannot
/// report, such as a dense decomposition, still shows a moving clock.
pub struct Bar(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// The latest report, and when its stage began.
    latest: Option<(Progress, Instant)>,
    shown: Option<ProgressBar>,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Bar {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let watched = Arc::downgrade(&state);
        // Without the thread there is no bar, and nothing else is lost.
        let _ = std::thread::Builder::new().spawn(move || {
            std::thread::sleep(DELAY);
            while let Some(state) = watched.upgrade() {
                lock(&state).draw();
                std::thread::sleep(REDRAW);
            }
        });
        Self(state)
    }

    pub fn callback(&self) -> impl Fn(Progress) -> ControlFlow<()> + Send + Sync + use<> {
        let state = Arc::clone(&self.0);
        move |progress| {
            let mut state = lock(&state);
            let same_stage = state
                .latest
                .filter(|(last, _)| last.stage() == progress.stage() && progress.done() > 0);
            state.latest =
                Some((progress, same_stage.map_or_else(Instant::now, |(_, began)| began)));
            ControlFlow::Continue(())
        }
    }

    /// Wipes the bar until more progress comes.
    pub fn clear(&self) {
        if let Some(bar) = std::mem::take(&mut *lock(&self.0)).shown {
            bar.finish_and_clear();
        }
    }
}

impl State {
    fn draw(&mut self) {
        let Some((progress, began)) = self.latest else { return };
        let share = progress.done() as f64 / progress.total() as f64;
        let left =
            Duration::try_from_secs_f64(began.elapsed().as_secs_f64() * (1.0 - share) / share);
        let (template, message) = match left {
            Ok(left) => (
                "{prefix:>12} [{bar:32}] {percent:>3}%, {msg}",
                format!("about {} left", HumanDuration(left)),
            ),
            Err(_) => (
                "{prefix:>12} {spinner} {msg}",
                format!("{} so far", HumanDuration(began.elapsed())),
            ),
        };
        let bar = self.shown.get_or_insert_with(|| ProgressBar::new(STEPS));
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style.progress_chars("=> "));
        }
        bar.set_prefix(progress.stage());
        bar.set_message(message);
        bar.set_position((STEPS as f64 * share.min(1.0)) as u64);
    }
}
