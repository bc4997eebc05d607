//! Creating a ticket: gather the evidence, draft, ask what is unclear, and create it once.

use jarvis_protocol::*;
use serde_json::{Map, Value, json};

use super::{
    doubt,
    draft::{Draft, draft},
    earlier,
    edit::{self, Edit},
    item, picking,
    project::{self, split_project},
    request, team_template,
    tools::{self, CREATE, MARKER_PREFIX, Ticket},
};
use crate::{
    ContextRequest, Line, Offer,
    agents::{
        Run,
        code::{self, Brief},
        copilot,
        memory::quick_search,
    },
    policy::Nature,
    script::{CallEnd, CallRequest, Flow, Script},
    text::closed,
};

/// Rounds of changing the preview or supplying what Jira requires, before giving up.
const ROUNDS: usize = 8;
/// From each side of a recalled line: as many as it takes to describe a bug.
const RECALLED_NEIGHBOURS: u64 = 6;

struct NewTicket {
    project: String,
    draft: Draft,
    issue_type: String,
    priority: Option<String>,
    labels: Vec<String>,
    assignee: Option<String>,
    /// Fields that Jira required, by their display names.
    required: Map<String, Value>,
    marker: String,
    /// What to add to the confirmation.
    remark: Option<&'static str>,
}

pub(crate) fn create(script: &mut Script) -> Run {
    create_for(script, None)
}

/// `item` is the matter, if the Member has picked it from a Recap.
pub(super) fn create_for(script: &mut Script, item: Option<&str>) -> Run {
    let settings = script.settings;
    let request = script.request();
    let (named_project, rest) = split_project(&request);
    let subject = request::subject(&rest);
    let issue_type = request::issue_type(&request).unwrap_or_else(|| settings.tickets.issue_type.clone());
    let wanted = ContextRequest {
        exchange_lines: 12,
        overheard_lines: 400,
        overheard_minutes: 120,
        offers: true,
        recall: quick_search(&subject.words.join(" "), RECALLED_NEIGHBOURS),
        ..tools::past_calls()
    };
    let mut context = script.context(wanted.clone())?;
    if context.overheard.is_empty() && subject.points_back {
        context.overheard = earlier::overheard_elsewhere(script, &wanted)?;
    }
    let form = team_template::choose(script, &context, &issue_type)?;
    let context = team_template::without_its_talk(context, &issue_type);
    let on_screen = copilot::error_on_screen(script)?;
    // Nobody has said these words aloud, so the Member sees them before they leave for the tracker.
    let needs_preview = settings.tickets.preview || !on_screen.is_empty();
    let evidence = match item {
        Some(item) => item::evidence(script, item, &context.overheard),
        None if on_screen.is_empty() => picking::evidence(script, &subject, &context)?,
        None => on_screen,
    };
    let project = project::choose(script, named_project)?;
    let mut ticket = NewTicket {
        project,
        draft: draft(script, &form.template, form.markings.prefix.as_ref(), &evidence)?,
        issue_type,
        remark: form.remark,
        priority: request::priority(&request).or(form.markings.priority),
        labels: form.markings.labels,
        assignee: request::assignee(&request),
        required: Map::new(),
        marker: format!("{MARKER_PREFIX}{}", &script.turn_id().0.simple().to_string()[..12]),
    };
    let warning = doubt::duplicate_warning(script, &context.calls)?;
    let nature = if request::asks_for_a_ticket(&request) { Nature::RequestedAddition } else { Nature::Write };
    for round in 0..ROUNDS {
        let step = format!("create/{round}");
        let question = ticket.question(script, warning.as_deref());
        let call = CallRequest {
            expects: Expects::ApprovalOrChange,
            must_ask: needs_preview || warning.is_some(),
            ..CallRequest::new(&settings.ticket_server.name, CREATE, ticket.arguments(), nature, question)
        };
        match script.call(&step, call)? {
            CallEnd::Denied => {
                return script.fail(format!("I didn't create the ticket. {}", tools::denied(CREATE)));
            }
            CallEnd::Declined(answer) if crate::reflex::reflex(&answer).is_some() => {
                return script.leave_it();
            }
            CallEnd::Declined(change) => match split_project(&change.replace("project to", "project is")).0 {
                Some(project) => ticket.project = project,
                None => edit::read(script, &step, &change)?.into_iter().for_each(|edit| ticket.apply(edit)),
            },
            CallEnd::Ran(result) if tools::was_refused(&result) => ticket.mend(script, &step, &result)?,
            CallEnd::Ran(result) => return conclude(script, &ticket, &result, &evidence, &context.offers),
        }
    }
    script.fail("I couldn't get the ticket accepted after several tries, so nothing was created.")
}

fn conclude(
    script: &mut Script,
    wanted: &NewTicket,
    result: &ToolResult,
    evidence: &[Line],
    offers: &[Offer],
) -> Run {
    let ticket = match Ticket::written(result) {
        Some(ticket) => ticket,
        None => match doubt::look_for(script, "look", &wanted.marker)? {
            Some(ticket) => ticket,
            None => return doubt::keep_looking(script, &wanted.marker, result),
        },
    };
    let mut reply = format!("Done. Ticket {} created", ticket.key);
    reply += &if script.is_spoken() || ticket.summary.is_empty() {
        ".".into()
    } else {
        format!(": {}", closed(&ticket.summary))
    };
    // The server drops what Jira does not know, and still reports success.
    if let (Some(assignee), None) = (&wanted.assignee, ticket.assignee()) {
        reply += &format!(" I couldn't assign it to {assignee}.");
    }
    if let Some(priority) = wanted.priority.as_deref().filter(|priority| ticket.priority() != Some(priority))
    {
        reply += &format!(" I couldn't set its priority to {priority}.");
    }
    reply.extend(wanted.remark.map(|remark| format!(" {remark}")));
    let whereabouts = ticket.whereabouts(script);
    // The embedded server's tickets are files, of whose changes nothing tells.
    if ticket.path.is_none() {
        script.follow("follow", Subject::Ticket { key: ticket.key.clone() })?;
    }
    if script.is_part() || !code::is_offered(offers) {
        return script.finish(reply + &whereabouts);
    }
    let gap = if whereabouts.is_empty() { " " } else { "\n" };
    script.offer("fix", format!("{reply}{whereabouts}{gap}Want me to spin up an agent to fix it?"))?;
    let Draft { title, description } = &wanted.draft;
    code::start(script, &Brief { key: &ticket.key, title, description, evidence })
}

impl NewTicket {
    fn arguments(&self) -> Value {
        let mut arguments = json!({
            "project_key": self.project,
            "summary": self.draft.title,
            "issue_type": self.issue_type,
            "description": self.draft.description,
        });
        let mut additional =
            json!({ "labels": Vec::from_iter([&self.marker].into_iter().chain(&self.labels)) });
        for (field, value) in &self.required {
            match field.to_lowercase().as_str() {
                "component/s" | "components" => arguments["components"] = value.clone(),
                "assignee" => arguments["assignee"] = value.clone(),
                "fix version/s" | "fix versions" => additional["fixVersions"] = json!([{ "name": value }]),
                "affects version/s" | "affects versions" => {
                    additional["versions"] = json!([{ "name": value }])
                }
                _ => additional[field] = value.clone(),
            }
        }
        if let Some(assignee) = &self.assignee {
            arguments["assignee"] = json!(assignee);
        }
        if let Some(priority) = &self.priority {
            additional["priority"] = json!(priority);
        }
        arguments["additional_fields"] = json!(additional.to_string());
        arguments
    }

    fn question(&self, script: &Script, warning: Option<&str>) -> String {
        let mut question = warning.map(|warning| format!("{warning} ")).unwrap_or_default();
        question += &format!("{} in {}: \"{}\"", self.issue_type, self.project, self.draft.title);
        question.extend(self.priority.iter().map(|priority| format!(", priority {priority}")));
        question.extend(self.labels.iter().map(|label| format!(", label {label}")));
        question.extend(self.assignee.iter().map(|assignee| format!(", assigned to {assignee}")));
        question.extend(self.required.iter().map(|(field, value)| format!(", {field} {value}")));
        if script.is_spoken() {
            question + ". Shall I create it?"
        } else {
            format!("{question}\n\n{}\n\nShall I create it?", self.draft.description)
        }
    }

    fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Priority(priority) => self.priority = Some(priority),
            Edit::Assignee(assignee) => self.assignee = Some(assignee),
            Edit::IssueType(issue_type) => self.issue_type = issue_type,
            edit => edit.rewrite(&mut self.draft),
        }
    }

    /// Jira refused, so nothing exists yet. Asks for what it lacked, or says why it refused.
    fn mend(&mut self, script: &mut Script, step: &str, refusal: &ToolResult) -> Flow<()> {
        let missing = tools::missing_fields(refusal);
        if missing.is_empty() {
            return script.fail(format!("I couldn't create the ticket. {}", tools::cause(refusal)));
        }
        for (index, field) in missing.into_iter().enumerate() {
            let step = format!("{step}/field/{index}");
            if field.eq_ignore_ascii_case("project") {
                let question =
                    format!("Jira has no project {} for you. Which project should it go in?", self.project);
                self.project = project::ask(script, &step, &question)?;
            } else {
                let question = format!("Jira requires {}. What should it be?", field.replace("/s", ""));
                let answer = script.ask_for(&step, question, Expects::Name)?;
                self.required.insert(field, json!(edit::bare_value(&answer)));
            }
        }
        Ok(())
    }
}
