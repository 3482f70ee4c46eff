//! Objects with as many of their vectors as the memory budget allows.

use sch_base::Tiling;
use sch_base::resources::budget::{Lease, afford, reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::simd::Aligned;
use sch_base::tiles::evaluate::TILE_ROWS;
use sch_base::{Context, Matrix, Result, Tile, invalid_data};

use super::embedding::{Effort, Embedding, Table};

/// The columns that are compared at a time, if their vectors are kept.
const KEPT_COLUMNS: usize = 96;
/// The same for those whose vectors are made again.
const REMADE_COLUMNS: usize = 6;
/// With more rows at a time, a cancelled tile would be slow to stop.
const MOST_REMADE_ROWS: usize = 960;
/// The share of the remaining memory that the vectors may take.
const SHARE_OF_MEMORY: f64 = 0.5;
/// If not all vectors fit in that, the part of it for those that are kept. The rest holds strips.
const SHARE_KEPT: f64 = 0.25;

pub(super) struct Collection {
    /// The vectors of the first objects, and the objects after those.
    kept: Aligned,
    others: Vec<Matrix>,
    size: usize,
    /// How many rows a thread may hold the vectors of, if some are not kept.
    strip: usize,
    /// The mean work of embedding an object.
    operations: f64,
    _lease: Lease,
}

impl Collection {
    /// Embeds as many of the objects as fit, and copies the others.
    pub fn new(embedding: &dyn Embedding, objects: &[Matrix], cx: &Context) -> Result<Self> {
        let n = objects.len();
        let size = embedding.size();
        let Effort { operations, scratch } = admit_all(embedding, objects)?;
        let what = format!("embedding {n} objects");
        afford(cx, operations, &what, "take fewer directions")?;
        let spare = reserve(cx, scratch, &what, "take shorter or smaller ones")?;
        let capacity = SHARE_OF_MEMORY * spare / size as f64;
        let mut kept = n;
        let mut strip = TILE_ROWS;
        let mut buffer = 0.0;
        if n as f64 > capacity.max(2.0 * REMADE_COLUMNS as f64) {
            // Vectors that are made for a strip of rows serve it only once, so tall strips pay.
            kept = (SHARE_KEPT * capacity) as usize;
            strip = ((1.0 - SHARE_KEPT) * capacity / cx.threads() as f64) as usize;
            strip = strip.saturating_sub(REMADE_COLUMNS).clamp(3, MOST_REMADE_ROWS);
            buffer = scratch + ((strip + REMADE_COLUMNS) * size) as f64;
        }
        let copies = objects[kept..].iter().map(|object| 12 + object.as_slice().len());
        let held = kept as f64 * size as f64 + copies.sum::<usize>() as f64;
        reserve(cx, held + buffer.max(scratch), &what, "take fewer directions")?;

        let mut vectors = Aligned::try_zeros(kept * size)?;
        let task = Task::start(cx, "embedding", kept as u64)?;
        let jobs = objects.iter().zip(vectors.chunks_mut(size)).enumerate();
        parallel::for_each(&sharing(cx, held, scratch), jobs, |(i, (object, vector))| {
            embedding.embed(object, vector, cx).map_err(|error| error.at_object(i))?;
            task.advance(1)
        })?;
        Ok(Self {
            kept: vectors,
            others: objects[kept..].to_vec(),
            size,
            strip,
            operations: operations / n as f64,
            _lease: Lease::new(cx, held, buffer),
        })
    }

    pub fn len(&self) -> usize {
        self.kept_count() + self.others.len()
    }

    fn kept_count(&self) -> usize {
        self.kept.len() / self.size
    }

    /// Passes every vector to `visitor`, in batches and in order.
    pub fn visit(
        &self,
        embedding: &dyn Embedding,
        cx: &Context,
        mut visitor: impl FnMut(&[&[f64]]) -> Result<()>,
    ) -> Result<()> {
        visitor(&Vec::from_iter(self.kept.chunks(self.size)))?;
        let cx = &sharing(cx, 0.0, 0.0);
        let task = Task::start(cx, "embedding", self.others.len() as u64)?;
        let batch = (self.strip * cx.threads()).min(self.others.len());
        let mut buffer = Aligned::try_zeros(batch * self.size)?;
        for objects in self.others.chunks(batch.max(1)) {
            let jobs = objects.iter().zip(buffer.chunks_mut(self.size));
            parallel::for_each(cx, jobs, |(object, vector)| {
                embedding.embed(object, vector, cx)?;
                task.advance(1)
            })?;
            visitor(&Vec::from_iter(buffer.chunks(self.size).take(objects.len())))?;
        }
        Ok(())
    }

    /// The vectors of some objects. Those that are not kept are made in the buffer.
    fn vectors<'a>(
        &'a self,
        embedding: &dyn Embedding,
        objects: impl Iterator<Item = usize> + Clone,
        buffer: &'a mut Aligned,
        cx: &Context,
    ) -> Result<Vec<&'a [f64]>> {
        let kept = self.kept_count();
        let size = self.size;
        let lacking = objects.clone().filter(|i| *i >= kept).count();
        if buffer.len() < lacking * size {
            *buffer = Aligned::try_zeros(lacking * size)?;
        }
        let mut places = buffer.chunks_mut(size);
        let vector = |i: usize| match i.checked_sub(kept).and_then(|k| Some((k, places.next()?))) {
            Some((k, vector)) => embedding.embed(&self.others[k], vector, cx).map(|()| &*vector),
            None => Ok(&self.kept[i * size..][..size]),
        };
        objects.map(vector).collect()
    }
}

fn admit_all(embedding: &dyn Embedding, objects: &[Matrix]) -> Result<Effort> {
    if objects.is_empty() {
        return Err(invalid_data!("there are no objects"));
    }
    objects.iter().enumerate().try_fold(Effort::default(), |total, (i, object)| {
        let effort = embedding.admit(object).map_err(|error| error.at_object(i))?;
        Ok(Effort {
            operations: total.operations + effort.operations,
            scratch: total.scratch.max(effort.scratch),
        })
    })
}

/// The table of squared distances from one collection to another.
pub(super) struct Between<'a> {
    pub embedding: &'a dyn Embedding,
    pub rows: &'a Collection,
    pub columns: &'a Collection,
}

impl Between<'_> {
    /// The rows that share the making of a column's vector.
    fn strip(&self) -> usize {
        if self.rows.others.is_empty() { self.columns.strip } else { self.rows.strip }
    }

    pub fn tiling(&self) -> Tiling {
        Tiling::Strips(self.strip())
    }

    pub fn work_per_entry(&self) -> f64 {
        let remade = self.columns.others.len() as f64 / self.columns.len() as f64;
        2.0 * self.embedding.size() as f64 + remade * self.columns.operations / self.strip() as f64
    }

    pub fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        let Self { embedding, rows, columns } = *self;
        let span = tile.columns();
        let all_rows = tile.rows();
        for (_, entries) in tile.rows_mut() {
            entries.fill(0.0);
        }
        let kept = columns.kept_count().clamp(span.start, span.end) - span.start;
        let mut row_buffer = Aligned::zeros(0);
        let mut column_buffer = Aligned::zeros(0);
        for strip in blocks(all_rows.len(), self.strip()) {
            let objects = all_rows[strip.clone()].iter().copied();
            let rows = rows.vectors(embedding, objects, &mut row_buffer, cx)?;
            let remade = blocks(span.len() - kept, REMADE_COLUMNS);
            let remade = remade.map(|part| kept + part.start..kept + part.end);
            for part in blocks(kept, KEPT_COLUMNS).chain(remade) {
                let objects = span.start + part.start..span.start + part.end;
                let columns = &columns.vectors(embedding, objects, &mut column_buffer, cx)?;
                for batch in blocks(rows.len(), TILE_ROWS) {
                    let (entries, stride) = tile.rows_from(strip.start + batch.start);
                    let rows = &rows[batch];
                    let entries = &mut entries[part.start..];
                    embedding.add_distances(Table { rows, columns, entries, stride });
                }
                cx.checkpoint()?;
            }
        }
        Ok(())
    }
}
