//! A model that may leave memory while it is idle.

use std::{
    sync::{Arc, Weak},
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use parking_lot::Mutex;

/// With the time of its last use.
type Slot<T> = Mutex<Option<(Arc<T>, Instant)>>;

pub struct OnDemand<T> {
    load: Box<dyn Fn() -> Result<T> + Send + Sync>,
    unload_after: Option<Duration>,
    slot: Arc<Slot<T>>,
}

impl<T: Send + Sync + 'static> OnDemand<T> {
    /// With no `unload_after` it is loaded now, and stays.
    pub fn new(
        unload_after: Option<Duration>,
        load: impl Fn() -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        let model = Self { load: Box::new(load), unload_after, slot: Arc::default() };
        if unload_after.is_none() {
            model.get()?;
        }
        Ok(model)
    }

    pub fn get(&self) -> Result<Arc<T>> {
        let mut slot = self.slot.lock();
        let model = match slot.take() {
            Some((model, _)) => model,
            None => {
                let (model, slot) = (Arc::new((self.load)()?), Arc::downgrade(&self.slot));
                self.unload_after.map(|idle| thread::spawn(move || unload_when_idle(&slot, idle)));
                model
            }
        };
        Ok(slot.insert((model, Instant::now())).0.clone())
    }
}

fn unload_when_idle<T>(slot: &Weak<Slot<T>>, idle: Duration) -> Option<()> {
    let mut left = idle;
    loop {
        thread::sleep(left);
        let slot = slot.upgrade()?;
        let mut loaded = slot.lock();
        loaded.take_if(|(_, used)| used.elapsed() >= idle);
        left = idle.saturating_sub(loaded.as_ref()?.1.elapsed());
    }
}
