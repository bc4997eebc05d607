//! What a bot keeps between runs. Only the run that holds the lease writes, so it reads from its own copy.

use std::{collections::BTreeMap, sync::Arc};

use jarvis_client::Registry;
use jarvis_protocol::Refusal;
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

pub(crate) struct Kept {
    registry: Arc<dyn Registry>,
    values: Mutex<BTreeMap<String, String>>,
}

impl Kept {
    pub async fn load(registry: Arc<dyn Registry>) -> Result<Self, Refusal> {
        Ok(Self { values: Mutex::new(registry.values().await?.into_iter().collect()), registry })
    }

    pub fn get<T: DeserializeOwned>(&self, kind: &str, id: &str) -> Option<T> {
        serde_json::from_str(self.values.lock().get(&format!("{kind}/{id}"))?).ok()
    }

    pub fn all<T: DeserializeOwned>(&self, kind: &str) -> Vec<T> {
        let (values, prefix) = (self.values.lock(), format!("{kind}/"));
        let of_kind = values.iter().filter(|(key, _)| key.starts_with(&prefix));
        of_kind.filter_map(|(_, value)| serde_json::from_str(value).ok()).collect()
    }

    pub async fn set(&self, kind: &str, id: &str, value: impl Serialize) -> Result<(), Refusal> {
        let (key, value) = (format!("{kind}/{id}"), json!(value).to_string());
        self.registry.set_value(&key, Some(&value)).await?;
        self.values.lock().insert(key, value);
        Ok(())
    }

    pub async fn remove(&self, kind: &str, id: &str) -> Result<(), Refusal> {
        let key = format!("{kind}/{id}");
        self.registry.set_value(&key, None).await?;
        self.values.lock().remove(&key);
        Ok(())
    }
}
