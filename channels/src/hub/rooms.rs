//! Which Session each place is joined to, and who sits in it.

use std::sync::{Arc, atomic::Ordering};

use jarvis_protocol::*;

use super::Hub;
use crate::{
    Person, Place,
    room::{Binding, Room, Seat},
};

const PLACES: &str = "place";
const NOW_LISTENING: &str = "I keep what is said here, in a Session that the linked Members here share. I draw on \
    nobody's private Memory in it. Send /optout to have your own words left out.";

/// Closes the Rooms as it is dropped, whoever still holds the `Hub`.
pub(crate) struct Closing<'a>(&'a Hub);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        self.0.is_closed.store(true, Ordering::Release);
        self.0.rooms.lock().clear();
    }
}

impl Hub {
    pub(crate) fn closing(&self) -> Closing<'_> {
        Closing(self)
    }

    pub(crate) fn places(&self) -> Vec<Place> {
        self.kept().all::<Binding>(PLACES).into_iter().map(|binding| binding.place).collect()
    }

    pub(crate) fn knows(&self, place: &Place) -> bool {
        self.binding(&place.id).is_some()
    }

    /// Brings Jarvis into the place for a linked person, as their first request there would.
    pub async fn admit(&self, place: &Place, person: &Person) -> Result<(), Refusal> {
        let stranger = || Refusal::new(ErrorCode::Unauthorized, super::HOW_TO_LINK);
        let member = self.member_in(place, person).await?.ok_or_else(stranger)?;
        self.enter(place, person, member).await.map(drop)
    }

    pub(crate) async fn leave(&self, place: &str) -> Result<(), Refusal> {
        let _changing = self.changing.lock().await;
        self.kept().remove(PLACES, place).await?;
        self.rooms.lock().remove(place);
        Ok(())
    }

    /// The platform has given the place another id.
    pub(crate) async fn rename(&self, from: &str, to: Place) -> Result<(), Refusal> {
        let Some(binding) = self.binding(from) else { return Ok(()) };
        let joined_after = Room::posted(self.kept(), &binding);
        self.kept().set(PLACES, &to.id, Binding { place: to.clone(), joined_after, ..binding }).await?;
        self.leave(from).await?;
        self.room(&to).await.map(drop)
    }

    pub(super) async fn room(&self, place: &Place) -> Result<Option<Arc<Room>>, Refusal> {
        let _changing = self.changing.lock().await;
        self.running_room(place).await
    }

    /// The person's Seat. A place whose Session nobody can reach any more gets a new one.
    pub(super) async fn enter(
        &self,
        place: &Place,
        person: &Person,
        member: Member,
    ) -> Result<Arc<Seat>, Refusal> {
        let _changing = self.changing.lock().await;
        let room = self.running_room(place).await?;
        let seats = room.as_ref().map(|room| room.seats()).unwrap_or_default();
        let is_theirs = |seat: &&Arc<Seat>| {
            (&seat.account, seat.member.workspace, seat.member.user)
                == (&person.account, member.workspace, member.user)
        };
        match (room, seats.iter().find(is_theirs), seats.first()) {
            (_, Some(seat), _) => Ok(seat.clone()),
            (Some(room), None, Some(host)) if !place.is_private => {
                self.share(host.member, room.binding.session, vec![member.user]).await?;
                let accounts = seats.iter().map(|seat| seat.account.clone()).chain([person.account.clone()]);
                self.kept()
                    .set(PLACES, &place.id, Binding { accounts: accounts.collect(), ..room.binding.clone() })
                    .await?;
                Ok(room.seat(&person.account, member))
            }
            _ => self.bind(place, person, member, Join::New(SessionType::Chat)).await,
        }
    }

    pub(super) async fn start_session(
        &self,
        place: &Place,
        person: &Person,
        member: Member,
    ) -> Result<Arc<Seat>, Refusal> {
        self.move_to(place, person, member, Join::New(SessionType::Chat)).await
    }

    pub(super) async fn move_to(
        &self,
        place: &Place,
        person: &Person,
        member: Member,
        join: Join,
    ) -> Result<Arc<Seat>, Refusal> {
        let _changing = self.changing.lock().await;
        self.bind(place, person, member, join).await
    }

    async fn bind(
        &self,
        place: &Place,
        person: &Person,
        member: Member,
        join: Join,
    ) -> Result<Arc<Seat>, Refusal> {
        let mut session = self.open_session(place, member, join).await?;
        if !place.is_private && session.shared_after.is_none() {
            self.share(member, session.id, Vec::new()).await?;
            // Whatever was said up to the sharing is private, and is not to be posted here.
            session = self.open_session(place, member, Join::Session(session.id)).await?;
        }
        let binding = Binding {
            place: place.clone(),
            session: session.id,
            workspace: session.workspace,
            joined_after: session.last_seq,
            accounts: vec![person.account.clone()],
        };
        let is_first = !self.knows(place);
        self.kept().set(PLACES, &place.id, &binding).await?;
        if is_first && !place.is_private {
            self.note(place, NOW_LISTENING);
        }
        Ok(self.install(binding)?.seat(&person.account, member))
    }

    async fn open_session(&self, place: &Place, member: Member, join: Join) -> Result<Session, Refusal> {
        let hello = Hello { capabilities: vec![capability::BRIEF.into()], ..self.parts.hello(place, join) };
        let mut link = self.parts.registry.dialer(member)(hello).await?;
        match link.from_core.recv().await.map(|envelope| envelope.event) {
            Some(ServerEvent::Welcome { session, .. }) => Ok(session),
            _ => Err(Refusal::unavailable("the Core hung up")),
        }
    }

    async fn share(&self, by: Member, session: SessionId, add: Vec<UserId>) -> Result<(), Refusal> {
        let sharing = Sharing { add, remove: Vec::new() };
        self.parts.registry.api(by).await?.post(&format!("sessions/{session}/share"), &sharing).await
    }

    fn binding(&self, place: &str) -> Option<Binding> {
        self.kept().get(PLACES, place)
    }

    async fn running_room(&self, place: &Place) -> Result<Option<Arc<Room>>, Refusal> {
        if let Some(room) = self.rooms.lock().get(&place.id).filter(|room| room.is_running()) {
            return Ok(Some(room.clone()));
        }
        let Some(binding) = self.binding(&place.id) else { return Ok(None) };
        let mut people = Vec::new();
        for account in binding.accounts.clone() {
            people.extend(self.parts.registry.identify(&account).await?.map(|member| (account, member)));
        }
        let room = self.install(binding)?;
        people.iter().for_each(|(account, member)| drop(room.seat(account, *member)));
        Ok(Some(room))
    }

    fn install(&self, binding: Binding) -> Result<Arc<Room>, Refusal> {
        let mut rooms = self.rooms.lock();
        if self.is_closed.load(Ordering::Acquire) {
            return Err(Refusal::unavailable("this bot has stopped"));
        }
        let room = Arc::new(Room::open(self.parts.clone(), binding));
        rooms.insert(room.binding.place.id.clone(), room.clone());
        Ok(room)
    }
}
