//! Distilling one conversation. Each line is committed with its facts, so the work can stop anywhere.

use std::collections::BTreeSet;

use jarvis_orchestrator::{
    Listing, MOST_LISTED, Remembered,
    learning::{Finding, GAP, Standing, comparable_with, findings, last_words, standing},
};
use jarvis_protocol::*;
use jarvis_providers::ModelError;
use tokio::{sync::mpsc, task::spawn_blocking};

use super::{Learner, Pause};
use crate::{memory_tools::list, reach::Reach};

/// Entries on each side of a line that are read with it. "Sure" is never distilled, but accepts a request.
const REACH: Seq = 6;
/// After so many failures in a row, a finding is kept in its own words.
const TRIES: u32 = 2;

impl Learner {
    /// `lines` are the conversation's undistilled ones.
    pub(super) async fn distil(&self, member: Member, lines: &[Memory], failures: u32) -> Result<(), Pause> {
        self.check_hindrance().await?;
        let mut left: BTreeSet<MemoryId> = lines.iter().map(|line| line.id).collect();
        let mut found = self.find(member, lines).await?;
        found.retain(|finding| left.contains(&finding.line.into()));
        found.sort_by_key(|finding| finding.line.seq);
        for of_one_line in found.chunk_by(|one, next| one.line == next.line) {
            let mut facts = Vec::new();
            for finding in last_words(of_one_line.to_vec()) {
                let verdict = self.ask(member, finding.doubt(), failures).await?;
                if !verdict.as_deref().is_some_and(Finding::is_dismissed_by) {
                    let restated = self.ask(member, finding.restatement(), failures).await?;
                    facts.extend(self.placed(member, finding.fact(restated.as_deref())).await?);
                }
            }
            let line = MemoryId::from(of_one_line[0].line);
            left.remove(&line);
            self.commit(member, facts, vec![line]).await?;
        }
        self.commit(member, Vec::new(), left.into_iter().collect()).await
    }

    async fn check_hindrance(&self) -> Result<(), Pause> {
        self.computer.hindrance().await.map_or(Ok(()), |hindrance| Err(Pause::Hindered(hindrance)))
    }

    async fn find(&self, member: Member, lines: &[Memory]) -> Result<Vec<Finding>, Pause> {
        let (Some(first), Some(last)) = (lines.first(), lines.last()) else { return Ok(Vec::new()) };
        let around = |line: &Memory| line.entry.seq.saturating_sub(REACH)..=line.entry.seq + REACH;
        let seqs: BTreeSet<Seq> = lines.iter().flat_map(around).collect();
        let ids: Vec<MemoryId> = seqs.into_iter().map(|seq| EntryRef { seq, ..first.entry }.into()).collect();
        let mut talk = self.services.store.memories(member, &ids).await?;
        talk.retain(|line| {
            first.time.duration_since(line.time) < GAP && line.time.duration_since(last.time) < GAP
        });
        talk.sort_by_key(|line| (line.time, line.entry.seq));
        let talk: Vec<_> = talk.iter().map(|line| Remembered::of(line, member.user)).collect();
        let (services, me) =
            (self.services.clone(), self.services.store.user(member.user).await?.profile.name);
        let found =
            spawn_blocking(move || services.embeddings.without_small_talk(findings(&talk, &me))).await?;
        found.map_err(|error| Pause::Failed(format!("the embedding model failed: {error:#}")))
    }

    async fn ask(
        &self,
        member: Member,
        question: Option<ModelRequest>,
        failures: u32,
    ) -> Result<Option<String>, Pause> {
        let Some(question) = question.filter(|_| failures < TRIES) else { return Ok(None) };
        self.check_hindrance().await?;
        if self.memories.is_off_the_record(member).await? {
            return Err(Pause::Overtaken);
        }
        match self.model.generate(question, mpsc::unbounded_channel().0).await {
            Err(error @ ModelError::Failed(_)) => Err(error.into()),
            // Asking again would give the same.
            answer => Ok(answer.ok().map(|reply| reply.text)),
        }
    }

    /// The fact with what it supersedes, unless it is known.
    async fn placed(&self, member: Member, fact: NewFact) -> Result<Option<NewFact>, Pause> {
        let Some(filter) = comparable_with(&fact) else { return Ok(Some(fact)) };
        let listing = Listing { filter, limit: MOST_LISTED, mentioning: String::new() };
        let known = list(&self.memories, &Reach::private(member), &listing).await?;
        let place = move || match standing(&fact, &known) {
            Standing::Repeat => None,
            Standing::Against(supersedes) => Some(NewFact { supersedes, ..fact }),
        };
        Ok(spawn_blocking(place).await?)
    }

    /// In a task of its own, so that a turn does not cut a transaction short.
    async fn commit(&self, member: Member, facts: Vec<NewFact>, lines: Vec<MemoryId>) -> Result<(), Pause> {
        let memories = self.memories.clone();
        let is_committed = tokio::spawn(async move { memories.learn(member, facts, &lines).await }).await??;
        if is_committed { Ok(()) } else { Err(Pause::Overtaken) }
    }
}
