//! A thread that runs its share of each tick beside the host's.
//!
//! A tick takes microseconds, and to wake a thread takes longer. So a worker first spins for its next
//! turn, then yields its core, and at last sleeps. The host never waits for one that has not begun: it
//! runs that share itself.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{hint, io};

use super::EntryPoint;

/// The looks at the turn before a thread yields, which take some microseconds.
const SPINS: u32 = 200;
/// A worker that has had no turn for this long goes to sleep.
const PATIENCE: Duration = Duration::from_micros(500);

/// The host offers a turn. Whoever takes it, runs the share.
const IDLE: u8 = 0;
const OFFERED: u8 = 1;
const TAKEN: u8 = 2;
const DISMISSED: u8 = 3;

/// One cache line carries all that a turn needs.
#[repr(align(128))]
struct Mailbox {
    turn: AtomicU8,
    is_asleep: AtomicBool,
    entry: EntryPoint,
    arguments: [AtomicPtr<u8>; 2],
}

pub(super) struct Worker {
    mailbox: Arc<Mailbox>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub fn start(entry: EntryPoint) -> io::Result<Self> {
        let (turn, is_asleep, arguments) = (IDLE.into(), false.into(), Default::default());
        let mailbox = Arc::new(Mailbox { turn, is_asleep, entry, arguments });
        let own = mailbox.clone();
        let thread =
            thread::Builder::new().name("cyclane worker".into()).spawn(move || own.serve())?;
        Ok(Self { mailbox, thread: Some(thread) })
    }

    /// # Safety
    ///
    /// Its entry point may be called with `arguments`, on any thread, until [`finish`](Self::finish) returns.
    #[inline]
    pub unsafe fn offer(&self, arguments: [*mut u8; 2]) {
        let mailbox = &*self.mailbox;
        // If it falls asleep just now, the next offer wakes it.
        if mailbox.is_asleep.load(Relaxed) {
            mailbox.is_asleep.store(false, Relaxed);
            self.wake();
        }
        mailbox.arguments.iter().zip(arguments).for_each(|(slot, own)| slot.store(own, Relaxed));
        mailbox.turn.store(OFFERED, Release);
    }

    /// Returns once the share that was offered has run.
    #[inline]
    pub fn finish(&self) {
        while !spin_until(|| match self.mailbox.turn.load(Acquire) {
            OFFERED => self.mailbox.take_turn(),
            turn => turn == IDLE,
        }) {
            thread::yield_now();
        }
    }

    fn wake(&self) {
        self.thread.iter().for_each(|own| own.thread().unpark());
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.mailbox.turn.store(DISMISSED, Release);
        self.wake();
        drop(self.thread.take().map(JoinHandle::join));
    }
}

impl Mailbox {
    fn serve(&self) {
        let mut idle_since = None;
        while self.turn.load(Acquire) != DISMISSED {
            if spin_until(|| self.turn.load(Relaxed) == OFFERED && self.take_turn()) {
                idle_since = None;
            } else if idle_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
                thread::yield_now();
            } else {
                self.is_asleep.store(true, Relaxed);
                thread::park();
                idle_since = None;
            }
        }
    }

    /// Runs the share, unless the other thread is sooner.
    fn take_turn(&self) -> bool {
        let is_ours = self.turn.compare_exchange(OFFERED, TAKEN, Acquire, Relaxed).is_ok();
        if is_ours {
            let [state, scratch] = self.arguments.each_ref().map(|own| own.load(Relaxed));
            // SAFETY: as `offer` was promised. The host is in `finish` until the turn is idle.
            unsafe { (self.entry)(state, scratch) };
            self.turn.store(IDLE, Release);
        }
        is_ours
    }
}

#[inline]
fn spin_until(mut is_over: impl FnMut() -> bool) -> bool {
    (0..SPINS).any(|_| {
        is_over() || {
            hint::spin_loop();
            false
        }
    })
}
