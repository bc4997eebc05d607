//! A Member's own account, and the devices that act as them.

use std::sync::Arc;

use jarvis_protocol::*;
use jiff::tz::TimeZone;
use warp::http::StatusCode;

use crate::{
    Shared,
    access::is_admin,
    auth::Caller,
    error::Refused,
    paging::{Page, page_of_all},
    upload::Upload,
};

const AVATAR_BYTES: usize = 64 * 1024;
/// Not SVG, which can hold a script.
const AVATAR_FORMATS: [&str; 3] = ["png", "jpeg", "webp"];

pub async fn me(shared: Arc<Shared>, caller: Caller) -> Result<Me, Refused> {
    let Caller { member, .. } = caller;
    Ok(Me { user: shared.store.user(member.user).await?, member, is_admin: is_admin(&shared, caller).await? })
}

pub async fn choices(shared: Arc<Shared>, _: Caller) -> Result<Choices, Refused> {
    Ok(shared.steward()?.choices())
}

pub async fn set_profile(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<Me, Refused> {
    let Profile { name, avatar } = body.json(r#"{"name": "…", "avatar": null}"#).await?;
    let earlier = shared.store.user(caller.member.user).await?.profile.avatar;
    if avatar != earlier && !avatar.as_deref().is_none_or(is_picture) {
        return Err(Refused::malformed(
            "an avatar is a base64 `data:` URL of a PNG, JPEG or WebP, up to 64 KiB",
        ));
    }
    shared.store.update_profile(caller.member.user, &Profile { name: name.trim().into(), avatar }).await?;
    shared.changed(Topic::Account, Concern::User(caller.member.user));
    me(shared, caller).await
}

fn is_picture(url: &str) -> bool {
    let parts = url.strip_prefix("data:image/").and_then(|rest| rest.split_once(";base64,"));
    let is_base64 =
        |data: &str| data.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    url.len() <= AVATAR_BYTES
        && parts.is_some_and(|(format, data)| AVATAR_FORMATS.contains(&format) && is_base64(data))
}

pub async fn set_preferences(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<Me, Refused> {
    let wanted: Preferences = body.json(r#"{"language_model": null, "time_zone": "Europe/Berlin"}"#).await?;
    let earlier = shared.store.user(caller.member.user).await?.preferences;
    check(&wanted, &earlier, &shared.steward()?.choices()).map_err(Refused::malformed)?;
    shared.store.update_preferences(caller.member.user, &wanted).await?;
    shared.changed(Topic::Account, Concern::User(caller.member.user));
    me(shared, caller).await
}

/// Only what is being set is checked, so a choice that has gone does not stand in the way of another.
fn check(wanted: &Preferences, earlier: &Preferences, choices: &Choices) -> Result<(), String> {
    let new = |field: fn(&Preferences) -> &Option<String>| {
        field(wanted).as_ref().filter(|_| field(wanted) != field(earlier))
    };
    let among = |what: &str, name: &String, known: &[String]| match known.contains(name) {
        true => Ok(()),
        false => Err(format!("there is no {what} `{name:.64}`; choose from {}", known.join(", "))),
    };
    new(|all| &all.language_model)
        .map_or(Ok(()), |name| among("language model", name, &choices.language_models))?;
    for (agent, model) in
        wanted.agent_models.iter().filter(|(agent, model)| earlier.agent_models.get(*agent) != Some(*model))
    {
        among("Agent", agent, &choices.agents)?;
        among("language model", model, &choices.language_models)?;
    }
    if let Some(zone) = new(|all| &all.time_zone).filter(|name| TimeZone::get(name).is_err()) {
        return Err(format!("`{zone:.64}` is not a time zone; use a name such as Europe/Berlin"));
    }
    if new(|all| &all.voice).or(new(|all| &all.speech_model)).is_some() {
        return Err(
            "a voice or speech model must be tried on its device; set it with `jarvis user preferences`"
                .into(),
        );
    }
    Ok(())
}

pub async fn devices(
    shared: Arc<Shared>,
    caller: Caller,
    query: String,
) -> Result<Page<DeviceView, DeviceId>, Refused> {
    page_of_all(devices_of(&shared, caller).await?, &query, |view| view.device.id)
}

async fn devices_of(shared: &Shared, caller: Caller) -> Result<Vec<DeviceView>, Refused> {
    let (Member { workspace, user, .. }, sees_all) = (caller.member, is_admin(shared, caller).await?);
    let mut views = Vec::new();
    for device in shared.store.devices().await? {
        if sees_all || (device.workspace, device.user) == (workspace, user) {
            views.push(DeviceView { username: shared.store.user(device.user).await?.username, device });
        }
    }
    Ok(views)
}

pub async fn pair(shared: Arc<Shared>, caller: Caller) -> Result<Pairing, Refused> {
    Ok(shared.steward()?.pair(caller.member).await?)
}

pub async fn revoke(id: DeviceId, shared: Arc<Shared>, caller: Caller) -> Result<StatusCode, Refused> {
    let view = devices_of(&shared, caller).await?.into_iter().find(|view| view.device.id == id);
    let absent =
        || Refused::new(ErrorCode::NotFound, "you have no such device; GET /api/devices lists yours");
    let owner = view.ok_or_else(absent)?.device.user;
    shared.store.revoke_device(id).await?;
    tracing::info!(user = %caller.member.user, device = %id, "a device was revoked");
    shared.changed(Topic::Devices, Concern::User(owner));
    shared.changed(Topic::Devices, Concern::Admins);
    Ok(StatusCode::NO_CONTENT)
}
