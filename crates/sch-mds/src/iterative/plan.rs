//! Dividing the memory budget among the threads, the search and the stored distances.
//!
//! Memory is counted in `f64` values. A block is the vectors of one pass, and the capacity is the number
//! of basis vectors at which the search restarts.

use sch_base::resources::budget::{afford, reserve, thread_overhead, threads_within};
use sch_base::tiles::lower_half::LowerHalf;
use sch_base::{Context, Result};
use sch_core::internal::krylov::Search;

use crate::problem::Problem;

const MOST_PASSES: usize = 2000;
/// The passes that the work budget must allow before the search starts.
const USUAL_PASSES: f64 = 10.0;
/// A block is a multiple of the narrowest.
const NARROWEST_BLOCK: usize = 4;
const WIDEST_BLOCK: usize = 64;
/// When memory is short, the capacity shrinks to so many blocks before the block does.
const FEWEST_BLOCKS: usize = 8;
const WAY_OUT: &str = "approximate with a solver such as landmark:1000";

pub(super) struct Plan {
    pub search: Search,
    /// The entries of the matrix that there is room for besides.
    pub matrix_room: f64,
    /// The context with the threads that there is room for.
    pub context: Context,
}

impl Plan {
    pub fn new(problem: &Problem<'_>, axes: usize, cx: &Context) -> Result<Self> {
        let sizing = Sizing { problem, axes };
        let n = problem.objects();
        let what = format!("finding {axes} axes of {n} objects");
        let smallest = sizing.search(NARROWEST_BLOCK, 0);

        // The threads may take half of what one alone leaves. The rest is better spent on the matrix.
        let one_thread = &cx.clone().with_threads(1);
        let spare = reserve(cx, sizing.memory(&smallest, one_thread), &what, WAY_OUT)?;
        let per_thread = LowerHalf::share(n, smallest.widest_block().min(n) + 1);
        let context = threads_within(cx, 0.5 * spare + thread_overhead(one_thread), per_thread);

        let least_memory = sizing.memory(&smallest, &context);
        let spare = reserve(&context, least_memory, &what, WAY_OUT)?;
        let budget = spare + least_memory;

        // A distance that is not in memory is computed once, and again at each pass if it is not stored.
        let entries = sizing.entries();
        let is_in_memory = problem.source.stored().is_some() || problem.low_rank_points().is_some();
        let work_per_entry = if is_in_memory { 0.0 } else { problem.source.work_per_entry() };
        let unstored_share = (1.0 - spare / entries).max(0.0);
        let repeated_work = unstored_share * work_per_entry;

        let mut search = sizing.search_within(budget, repeated_work, &context);
        search.pass_work += entries * repeated_work;
        let work = entries * work_per_entry + USUAL_PASSES * search.pass_work;
        afford(&context, work, &what, WAY_OUT)?;
        let matrix_room = budget - sizing.memory(&search, &context);
        Ok(Self { search, matrix_room, context })
    }
}

/// The sizes of searches for so many axes of a problem.
struct Sizing<'a> {
    problem: &'a Problem<'a>,
    axes: usize,
}

impl Sizing<'_> {
    /// The numbers that one pass reads.
    fn entries(&self) -> f64 {
        let n = self.problem.objects();
        match self.problem.low_rank_points() {
            Some(points) => (n * points.columns()) as f64,
            None => LowerHalf::entries(n) as f64,
        }
    }

    fn search(&self, block: usize, capacity: usize) -> Search {
        Search {
            pairs: self.axes,
            values: self.problem.scree,
            tolerance: self.problem.tolerance,
            block,
            capacity,
            pass_work: self.entries() * 2.0 * block as f64,
            passes: MOST_PASSES,
            best_effort: false,
            seed: self.problem.seed,
        }
    }

    /// The memory that a search needs on the threads of this context.
    fn memory(&self, search: &Search, cx: &Context) -> f64 {
        let n = self.problem.objects();
        let basis = search.capacity.max(search.least_capacity()).min(n) as f64;
        let block = search.widest_block().min(n);
        // A restart holds half the basis twice.
        let vectors = 1.5 * basis + 5.0 * block as f64 + 4.0;
        // The first block has the origin as one more vector.
        let products = LowerHalf::workspace(n, block + 1, cx) + thread_overhead(cx);
        let projected_problem = 8.0 * basis.powi(2);
        n as f64 * vectors + products + projected_problem
    }

    /// The preferred search, shrunk until it fits in the budget. `repeated_work` is what each pass spends
    /// on an entry: the dearer a pass is, the more vectors it had better carry.
    fn search_within(&self, budget: f64, repeated_work: f64, cx: &Context) -> Search {
        let preferred_block = (repeated_work / 4.0).max(self.axes as f64 / 8.0) as usize;
        let mut block =
            preferred_block.clamp(NARROWEST_BLOCK, WIDEST_BLOCK).next_multiple_of(NARROWEST_BLOCK);
        let mut capacity = 2 * self.axes.max(self.problem.scree) + 6 * block + 80;
        while self.memory(&self.search(block, capacity), cx) > budget {
            if capacity > FEWEST_BLOCKS * block {
                capacity = capacity * 7 / 8;
            } else if block > NARROWEST_BLOCK {
                block -= NARROWEST_BLOCK;
            } else {
                // The search raises this to the least that it can work with.
                capacity = 0;
            }
        }
        self.search(block, capacity)
    }
}
