//! Spawned tasks.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Poll, Waker};

use super::wait::described;
use super::world::{self, NewTask};

/// A task that runs beside the others. Await it for its result. If it is dropped the task goes on,
/// until the test ends.
pub struct Task<T> {
    name: String,
    shared: Rc<RefCell<TaskState<T>>>,
}

struct TaskState<T> {
    result: Option<T>,
    is_cancelled: bool,
    own: Option<Waker>,
    joiner: Option<Waker>,
}

impl<T: 'static> Task<T> {
    pub(crate) fn spawn(name: &str, body: impl Future<Output = T> + 'static) -> Self {
        let state = TaskState { result: None, is_cancelled: false, own: None, joiner: None };
        let shared = Rc::new(RefCell::new(state));
        let task = Self { name: name.to_owned(), shared: shared.clone() };
        let body = async move {
            let mut body = pin!(body);
            let own = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
            shared.borrow_mut().own = Some(own);
            let result = poll_fn(|context| {
                let is_cancelled = shared.borrow().is_cancelled;
                if is_cancelled { Poll::Ready(None) } else { body.as_mut().poll(context).map(Some) }
            })
            .await;
            let mut shared = shared.borrow_mut();
            shared.result = result;
            shared.joiner.take().into_iter().for_each(Waker::wake);
        };
        let (name, body) = (name.to_owned(), Box::pin(body));
        world::with(|world| world.spawned.push(NewTask { copy: world.copy, name, body }));
        task
    }

    /// Ends the task where it waits.
    pub fn cancel(self) {
        let mut shared = self.shared.borrow_mut();
        shared.is_cancelled = true;
        shared.own.take().into_iter().for_each(Waker::wake);
    }
}

impl<T: 'static> IntoFuture for Task<T> {
    type Output = T;
    type IntoFuture = Pin<Box<dyn Future<Output = T>>>;

    #[track_caller]
    fn into_future(self) -> Self::IntoFuture {
        let Self { name, shared } = self;
        let result = poll_fn(move |context| {
            let mut shared = shared.borrow_mut();
            shared.joiner = Some(context.waker().clone());
            shared.result.take().map_or(Poll::Pending, Poll::Ready)
        });
        Box::pin(described(move || format!("task `{name}`"), result))
    }
}
