//! Works on a list with several threads, and hands over the results in order.
//!
//! A question has threads of its own, not a shared pool, so that a slow one holds up no other.
//! Rayon does not serve here: its iterators cannot hand over results in order while later ones are
//! still being made, and a question must stream its first page and then stop.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::LazyLock;
use std::thread;

use parking_lot::{Condvar, Mutex, MutexGuard};

/// Parsers and resolvers bound their depth, but need more than a thread's default.
pub const STACK_SIZE: usize = 32 << 20;

/// How many results may wait for their turn.
const AHEAD: usize = 64;
/// How many bytes of files may be in work or waiting. A result can take twenty times its file's size.
const AHEAD_BYTES: u64 = 24 << 20;
const MAX_THREADS: usize = 12;

pub static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

struct Queue<R> {
    claimed: usize,
    consumed: usize,
    end: usize,
    /// The size of the items that are claimed, and not yet consumed to their end.
    bytes: u64,
    results: Vec<Option<thread::Result<R>>>,
}

struct Shared<R> {
    queue: Mutex<Queue<R>>,
    changed: Condvar,
}

/// Stops the other threads, however the consumer leaves.
struct Stop<'a, R>(&'a Shared<R>);

impl<R> Drop for Stop<'_, R> {
    fn drop(&mut self) {
        self.0.queue.lock().end = 0;
        self.0.changed.notify_all();
    }
}

/// Returns how many results were consumed.
pub fn for_each_in_order<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
    consume: impl FnMut(R) -> ControlFlow<()>,
) -> usize {
    for_each_sized(items, &|_| 0, work, consume)
}

/// The same, for results that grow with the `size` of their files. Fewer large files are read ahead.
pub fn for_each_sized<'a, T: Sync, R: Send>(
    items: &'a [T],
    size: &(dyn Fn(&T) -> u64 + Sync),
    work: impl Fn(&'a T) -> R + Sync,
    mut consume: impl FnMut(R) -> ControlFlow<()>,
) -> usize {
    let results = std::iter::repeat_with(|| None).take(AHEAD).collect();
    let queue = Mutex::new(Queue { claimed: 0, consumed: 0, end: items.len(), bytes: 0, results });
    let shared = Shared { queue, changed: Condvar::new() };
    let work_or_wait = |queue: &mut MutexGuard<Queue<R>>| {
        let index = queue.claimed;
        if index >= queue.end.min(queue.consumed + AHEAD) {
            return shared.changed.wait(queue);
        }
        let bytes = queue.bytes + size(&items[index]);
        if queue.bytes > 0 && bytes > AHEAD_BYTES {
            return shared.changed.wait(queue);
        }
        (queue.claimed, queue.bytes) = (index + 1, bytes);
        let attempt = AssertUnwindSafe(|| work(&items[index]));
        queue.results[index % AHEAD] = Some(MutexGuard::unlocked(queue, || catch_unwind(attempt)));
        shared.changed.notify_all();
    };
    thread::scope(|scope| {
        let _stop = Stop(&shared);
        for _ in 1..(items.len() / 2).min(*CORES).min(MAX_THREADS) {
            let help = || {
                let mut queue = shared.queue.lock();
                while queue.claimed < queue.end {
                    work_or_wait(&mut queue);
                }
            };
            // If there are no threads to be had, the caller does it all.
            thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, help).ok();
        }
        for index in 0..items.len() {
            let mut queue = shared.queue.lock();
            let finished = index.checked_sub(1).map_or(0, |last| size(&items[last]));
            if finished > 0 {
                queue.bytes = queue.bytes.saturating_sub(finished);
                shared.changed.notify_all();
            }
            let result = loop {
                match queue.results[index % AHEAD].take() {
                    Some(result) => break result,
                    None => work_or_wait(&mut queue),
                }
            };
            queue.consumed += 1;
            drop(queue);
            shared.changed.notify_all();
            if consume(result.unwrap_or_else(|panic| resume_unwind(panic))).is_break() {
                return index + 1;
            }
        }
        items.len()
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    use super::*;

    #[test]
    fn large_files_are_not_read_ahead_and_still_come_in_order() {
        let sizes: Vec<u64> = (0..300).map(|number| (number % 7) * AHEAD_BYTES / 5).collect();
        let (held, mut seen) = (AtomicU64::new(0), Vec::new());
        let read = |&size: &u64| {
            let before = held.fetch_add(size, SeqCst);
            assert!(before == 0 || before + size <= AHEAD_BYTES);
            size
        };
        for_each_sized(&sizes, &|size| *size, read, |size| {
            thread::yield_now();
            held.fetch_sub(size, SeqCst);
            seen.push(size);
            ControlFlow::Continue(())
        });
        assert_eq!(seen, sizes);
    }
}
