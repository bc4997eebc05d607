//! Following the team's talk about the form of its tickets, to what stands at its end.

use jarvis_protocol::{EntryRef, MemoryKind};
use jiff::SignedDuration;

use super::{
    form_talk::{
        adopts_what_was_said, calls_it_a_section, is_not_meant, is_of_another_form, lays_down_a_rule,
        lays_down_headings, moves_on, names_the_form, speaks_of_form, turns_down,
    },
    headings::{self, is_distinct, is_usual},
    markings::{self, Markings},
    written_lists,
};
use crate::{
    Remembered,
    text::{pattern, roots, sentences},
};

/// For how many sentences the form stays the topic, when nothing more is said of it.
const TOPIC_SENTENCES: usize = 6;
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(3);
const UNPLACED_SENTENCES: usize = 3;
const MOST_HEADINGS: usize = 12;

#[derive(Clone, Debug, Default)]
pub(super) struct Agreement {
    pub headings: Vec<String>,
    /// The lines that gave them.
    sources: Vec<EntryRef>,
    /// Its first heading was called a section, so it stands even if no more follow.
    can_stand_alone: bool,
}

#[derive(Default)]
pub(super) struct Reading {
    current: Agreement,
    /// What stood before the last proposal, for as long as that can be turned down.
    before: Option<Agreement>,
    /// What stood before the list that is still being given, a heading at a time.
    settled: Agreement,
    /// Sentences since the form was last spoken of.
    since_topic: Option<usize>,
    /// Sentences since tickets in general were, as opposed to one bug.
    since_tickets: Option<usize>,
    /// The topic has been raised, and no heading given yet.
    awaits_a_list: bool,
    /// The last few sentences, which a later one may yet make the form.
    unplaced: Vec<(String, EntryRef)>,
    pub markings: Markings,
    /// What they were before the last sentence that changed them, for as long as that can be turned down.
    markings_before: Option<Markings>,
    /// The sentences that were about the form.
    pub talk: Vec<(EntryRef, String)>,
    /// The later items of a written list, each beside the first, which stands for them all.
    listed_in: Vec<(EntryRef, EntryRef)>,
}

impl Reading {
    /// `lines` are in the order said. Talk of the form of another type of ticket is passed over.
    pub fn of(lines: &[Remembered], issue_type: &str) -> Self {
        let mut reading = Self::default();
        let mut previous: Option<&Remembered> = None;
        for (list, text) in written_lists::rejoined(lines) {
            let line = &list[0];
            // The lines themselves are surer than what a model made of them.
            if line.kind == MemoryKind::Convention
                && reading.talk.iter().any(|(entry, _)| line.sources.contains(&(*entry).into()))
                && reading.has_agreed()
            {
                continue;
            }
            let follows = previous.replace(line).is_some_and(|previous| {
                previous.entry.session == line.entry.session
                    && line.time.duration_since(previous.time) <= LONGEST_PAUSE
            });
            if !follows {
                reading.since_tickets = None;
                reading.leave_the_topic();
            }
            for sentence in sentences(&headings::as_if_spoken(&text)) {
                if is_of_another_form(sentence, issue_type) {
                    reading.leave_the_topic();
                } else if reading.hear(sentence, line.entry) {
                    reading.talk.extend(list.iter().map(|item| (item.entry, sentence.to_owned())));
                    reading.listed_in.extend(list[1..].iter().map(|item| (line.entry, item.entry)));
                }
            }
        }
        reading
    }

    pub fn has_agreed(&self) -> bool {
        self.agreement().is_some() || !self.markings.sources.is_empty()
    }

    /// The lines that the headings and the markings came from.
    pub fn sources(&self) -> Vec<EntryRef> {
        let of_headings = self.agreement().into_iter().flat_map(|agreement| &agreement.sources);
        let firsts: Vec<EntryRef> = of_headings.chain(&self.markings.sources).copied().collect();
        let items = self.listed_in.iter().filter(|(first, _)| firsts.contains(first));
        items.map(|(_, item)| *item).chain(firsts.iter().copied()).collect()
    }

    pub fn agreement(&self) -> Option<&Agreement> {
        let whole = [&self.current, &self.settled].into_iter().find(|agreement| agreement.headings.len() > 1);
        whole
            .or(Some(&self.current).filter(|current| current.can_stand_alone && !current.headings.is_empty()))
    }

    fn leave_the_topic(&mut self) {
        self.current = self.agreement().cloned().unwrap_or_default();
        (self.since_topic, self.awaits_a_list, self.unplaced) = (None, false, Vec::new());
        (self.before, self.markings_before) = (None, None);
    }

    /// Whether the sentence was about the form.
    fn hear(&mut self, sentence: &str, entry: EntryRef) -> bool {
        let is_of_tickets = pattern!(
            r"(?i)\b(?:tickets|bugs|issues|defects|(?:every|each|any) (?:\w+ )?(?:ticket|bug)|(?:a|an) (?:bug |jira )?(?:ticket|report)|bug reports?|jira)\b"
        );
        let is_of_one = pattern!(r"(?i)\bticket (?:for|about|on)\b|\b(?:bugs|issues) (?:in|with|on)\b");
        let is_of_tickets = is_of_tickets.is_match(sentence) && !is_of_one.is_match(sentence);
        self.since_tickets = if is_of_tickets { Some(0) } else { self.since_tickets.map(|since| since + 1) };
        let follows_tickets = self.since_tickets.is_some_and(|since| since <= TOPIC_SENTENCES / 2);
        // It takes more to overturn a form than to give the first.
        let may_list = is_of_tickets || self.agreement().is_none();
        let names_the_form = names_the_form(sentence)
            || follows_tickets && (speaks_of_form(sentence) || may_list && lays_down_headings(sentence));
        if names_the_form && adopts_what_was_said(sentence) {
            let unplaced = std::mem::take(&mut self.unplaced);
            let list = unplaced.iter().rposition(|(earlier, _)| headings::listed(earlier).len() > 1);
            for (place, (earlier, entry)) in unplaced.into_iter().enumerate() {
                if Some(place) == list || markings::may_be_in(&earlier) {
                    self.take_up(&earlier, entry, true);
                    self.talk.push((entry, earlier));
                }
            }
        }
        let is_about_the_form = self.take_up(sentence, entry, names_the_form);
        if is_about_the_form {
            self.unplaced.clear();
        } else {
            self.unplaced.push((sentence.to_owned(), entry));
            self.unplaced.drain(..self.unplaced.len().saturating_sub(UNPLACED_SENTENCES));
        }
        is_about_the_form
    }

    fn take_up(&mut self, sentence: &str, entry: EntryRef, names_the_form: bool) -> bool {
        self.since_topic = self.since_topic.map(|since| since + 1).filter(|since| *since <= TOPIC_SENTENCES);
        if turns_down(sentence) && self.since_topic.is_some_and(|since| since <= 2) {
            self.before.take().into_iter().for_each(|before| self.current = before);
            self.markings_before.take().into_iter().for_each(|before| self.markings = before);
        }
        let (before, markings_before) = (self.current.clone(), self.markings.clone());
        let is_meant = !is_not_meant(sentence);
        let may_mark = names_the_form || self.since_topic.is_some() || markings::is_a_rule(sentence);
        let unmarked = (is_meant && may_mark).then(|| self.markings.hear(sentence, entry)).flatten();
        let rest = unmarked.as_deref().unwrap_or(sentence);
        // Beside a rule for the title, a stray word or two are no headings.
        let may_list = is_meant
            && unmarked
                .as_ref()
                .is_none_or(|rest| headings::listed(rest).len() > 1 || calls_it_a_section(rest));
        let has_changed =
            may_list && (self.amend(rest, names_the_form) || self.propose(rest, names_the_form));
        if has_changed {
            self.current.headings.truncate(MOST_HEADINGS);
            self.current.sources.push(entry);
        }
        if has_changed || unmarked.is_some() {
            (self.before, self.markings_before) = (Some(before), Some(markings_before));
        }
        let is_about_the_form = has_changed || names_the_form || unmarked.is_some();
        if is_about_the_form {
            let awaits_a_list =
                !has_changed && (names_the_form || self.awaits_a_list || self.agreement().is_none());
            (self.since_topic, self.awaits_a_list) = (Some(0), awaits_a_list);
        } else if moves_on(sentence) {
            self.leave_the_topic();
        }
        is_about_the_form
    }

    fn amend(&mut self, sentence: &str, names_the_form: bool) -> bool {
        if self.current.headings.is_empty() {
            return false;
        }
        let is_the_topic = names_the_form || self.since_topic.is_some();
        let swaps = pattern!(
            r"(?i)\b(?:replace|rename|swap|change) (?<old>.+?) (?:with|to|for) (?<new>.+)|\b(?:use|say|have|call it) (?<new2>.+?) instead of (?<old2>.+)"
        );
        if let Some(found) = swaps.captures(sentence).filter(|_| is_the_topic) {
            let part = |a, b| {
                found
                    .name(a)
                    .or(found.name(b))
                    .map(|part| headings::listed(part.as_str()))
                    .unwrap_or_default()
            };
            if let ([old], [new]) = (&part("old", "old2")[..], &part("new", "new2")[..])
                && let Some(place) = self.place_of(old)
            {
                self.current.headings[place].clone_from(new);
                return true;
            }
        }
        let drops = pattern!(
            r"(?i)\b(?:drop(?:ping|ped)?|remov(?:e|ing|ed)|skip|lose|ditch|cut|scrap|get rid of|take out|leave out|no more|(?:don't|no longer) need) (.+?)(?: (?:from|out of|in|on) .*| any ?more.*| and (?:add|put) .*|,.*)?$"
        );
        let mut dropped =
            drops.captures(sentence).map(|found| headings::listed(&found[1])).unwrap_or_default();
        // "Nobody fills in logs, so take that out."
        if pattern!(
            r"(?i)\b(?:(?:take|leave|cut) (?:\w+ ){1,3}out|(?:drop|remove|lose) (?:it|that)|can go)\b"
        )
        .is_match(sentence)
        {
            let is_named =
                |heading: &&String| roots(heading).first().is_some_and(|root| roots(sentence).contains(root));
            dropped.extend(self.current.headings.iter().filter(is_named).cloned());
        }
        let mut has_changed = false;
        for heading in dropped.iter().filter(|_| is_the_topic) {
            has_changed |= self.place_of(heading).map(|place| self.current.headings.remove(place)).is_some();
        }
        let adds = pattern!(
            r"(?ix)\b(?:get|have|want)\ (?<d>.+?)\ added\b
            | \b(?:add(?:ing|ed)?|throw\ in|tack\ on|also\ (?:include|have|has|need|want|put|get|list)s?|(?:don't\ forget|we\ forgot))\ (?<a>.+)
            | (?<b>.+)\ (?:too|as\ well)\W*$ | \b(?:put|include)\ (?<c>.+?)\ (?:in|into|on)\ (?:there|it|the\ (?:\w+\ )?template)\b"
        );
        let added = adds.captures(sentence).and_then(|found| found.iter().skip(1).flatten().next());
        let mut added = added.map(|words| headings::listed(words.as_str())).unwrap_or_default();
        let is_close = self.since_topic.is_some_and(|since| since <= 2)
            && pattern!(r"(?i)\b(?:add|include|in there)\b").is_match(sentence);
        added.retain(|heading| {
            is_distinct(heading)
                || names_the_form
                || is_the_topic && (is_usual(heading) || calls_it_a_section(sentence) || is_close)
        });
        has_changed | self.append(added)
    }

    fn propose(&mut self, sentence: &str, names_the_form: bool) -> bool {
        let list = headings::listed(sentence);
        let Some(since_topic) = self.since_topic.or(names_the_form.then_some(0)).filter(|_| !list.is_empty())
        else {
            return false;
        };
        let has_a_usual_one = list.iter().any(|heading| is_usual(heading));
        let calls_them_headings =
            pattern!(r"(?i)\b(?:template|format|sections?|headings?|structure|layout|parts)\b")
                .is_match(sentence);
        let begins = pattern!(r"(?i)\b(?:first|starts?|begins?|at the top)\b|^, then").is_match(sentence);
        let goes_on = pattern!(r"(?i)^\W*(?:(?:ok|okay|yes|yeah|oh|right)\W+)*(?:and|then|plus|next|after that|second|third|fourth|last|finally|followed|(?:we )?(?:end|finish))").is_match(sentence);
        let last_root = |text: &str| roots(text).pop();
        let ends_with_it = list.last().and_then(|last| last_root(last)) == last_root(sentence);
        let is_bare = roots(sentence) == roots(&list.join(" "));
        let is_offered = is_bare || lays_down_a_rule(sentence) || self.agreement().is_none();
        let is_awaited =
            self.awaits_a_list && is_offered && (has_a_usual_one || since_topic <= 1 && ends_with_it);
        let is_mostly_usual = 2 * list.iter().filter(|heading| is_usual(heading)).count() > list.len();
        // Speech recognition ends a sentence at any pause, even inside a list.
        let is_all_new = list.iter().all(|heading| self.place_of(heading).is_none());
        let is_unfinished = list.len() == 1 || since_topic <= 1 && self.current.headings.len() < 3;
        let is_the_rest = has_a_usual_one && is_all_new && is_unfinished && is_bare;
        if !names_the_form && !self.awaits_a_list && (goes_on || is_the_rest) {
            let is_plain = has_a_usual_one || calls_them_headings || since_topic <= 1;
            return is_plain && self.append(list);
        }
        let is_a_form = match list.len() {
            1 => {
                (names_the_form || is_awaited)
                    && (begins
                        || (has_a_usual_one || calls_it_a_section(sentence)) && self.agreement().is_none())
            }
            2 => {
                (names_the_form || is_awaited)
                    && (calls_them_headings || begins || list.iter().all(|heading| is_usual(heading)))
            }
            // "Every ticket needs a reviewer, an estimate and a sprint" is a rule, and replaces no form.
            _ if names_the_form => has_a_usual_one || calls_them_headings || self.agreement().is_none(),
            _ => is_mostly_usual && is_offered || is_awaited || calls_them_headings,
        };
        if is_a_form {
            self.start(list);
            self.current.can_stand_alone = calls_it_a_section(sentence);
        }
        is_a_form
    }

    fn start(&mut self, list: Vec<String>) {
        self.settled = self.agreement().cloned().unwrap_or_default();
        self.current = Agreement::default();
        self.append(list);
    }

    fn append(&mut self, list: Vec<String>) -> bool {
        let before = self.current.headings.len();
        for heading in list {
            if !self.current.headings.iter().any(|known| known.eq_ignore_ascii_case(&heading)) {
                self.current.headings.push(heading);
            }
        }
        self.current.headings.len() > before
    }

    /// "Steps" names "Steps to reproduce".
    fn place_of(&self, heading: &str) -> Option<usize> {
        let wanted = roots(heading);
        let names =
            |known: &String| !wanted.is_empty() && wanted.iter().all(|root| roots(known).contains(root));
        self.current.headings.iter().position(names)
    }
}
