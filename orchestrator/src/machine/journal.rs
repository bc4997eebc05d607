//! Writing entries: numbering them, giving them ids, and telling the Connections.

use jarvis_protocol::*;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Machine;
use crate::{
    Effect,
    context::{DEFAULT_TOOLS_SERVER, SEND_TEXT_RESPONSE, SEND_VOICE_RESPONSE},
    memory_tools::entries_in,
    script::reply_link_type,
    state::{Call, Turn},
};

/// Known before the reply is, so that its tokens can carry it.
pub(super) fn reply_id(turn: TurnId, step: &str) -> MessageId {
    MessageId(Uuid::new_v5(&turn.0, step.as_bytes()))
}

/// The device that heard the words is the one to speak the answer.
pub(super) fn reply_device(input: &Message) -> Option<String> {
    input.capture.as_ref().map(|capture| capture.device.clone())
}

impl Machine<'_> {
    /// An id for what the next entry brings into being. It is derived, to keep `step` free of chance.
    pub(super) fn next_id(&self) -> Uuid {
        Uuid::new_v5(&self.state.session.0, &self.next_seq().to_be_bytes())
    }

    pub(super) fn next_seq(&self) -> Seq {
        self.state.last_seq + 1
    }

    pub(super) fn publish(&mut self, event: ServerEvent) {
        self.decision.effects.push(Effect::Publish(event));
    }

    pub(super) fn record(&mut self, fact: Fact) {
        self.record_with(fact, None, None, Vec::new());
    }

    pub(super) fn record_with(
        &mut self,
        fact: Fact,
        message: Option<Message>,
        content: Option<Value>,
        mut sources: Vec<EntryRef>,
    ) {
        sources.sort_unstable();
        sources.dedup();
        if let Some(message) = &message {
            self.publish(ServerEvent::Message(Box::new(message.clone())));
        }
        let entry = Entry { seq: self.next_seq(), time: self.now, fact, message, content, sources };
        self.state.apply(&entry);
        self.decision.entries.push(entry);
    }

    /// Sends a reply through `send_text_response` or `send_voice_response`. Committing is delivering, so
    /// the call succeeds in the same transaction, and the Message is the only copy of its text.
    pub(super) fn reply(&mut self, turn: &Turn, step: &str, text: &str, sources: Vec<EntryRef>) {
        let id = reply_id(turn.id, step);
        let call = CallId(self.next_id());
        let tool = match reply_link_type(&turn.latest.message, self.state.kind) {
            LinkType::Voice => SEND_VOICE_RESPONSE,
            LinkType::Chat => SEND_TEXT_RESPONSE,
        };
        let (server, tool) = (DEFAULT_TOOLS_SERVER.into(), tool.into());
        let planned = Fact::CallPlanned {
            turn: turn.id,
            step: format!("{step}/send"),
            call,
            member: turn.member,
            server,
            tool,
        };
        self.record_with(planned, None, Some(json!({ "message": id })), Vec::new());
        let message = self.own_message(&turn.latest.message, id, Role::Assistant, text);
        self.record_with(Fact::Replied { turn: turn.id, step: step.into() }, Some(message), None, sources);
        self.record(Fact::CallFinished { turn: turn.id, call, status: CallStatus::Succeeded });
    }

    /// A call to an outside server also becomes a `tool` Message.
    pub(super) fn finish_call(
        &mut self,
        turn: &Turn,
        call: &Call,
        mut result: ToolResult,
        mut sources: Vec<EntryRef>,
    ) {
        if let (DEFAULT_TOOLS_SERVER, ToolResult::Succeeded { output }) = (call.server.as_str(), &result) {
            sources.extend(entries_in(&call.tool, output));
        }
        let status = result.status();
        let content = json!(result);
        // Only the model needs the picture, and a Message goes to every Connection.
        if let (SHARE_SCREEN, ToolResult::Succeeded { output: Value::Object(fields) }) =
            (call.tool.as_str(), &mut result)
        {
            fields.shift_remove("png");
        }
        let message = (call.server != DEFAULT_TOOLS_SERVER).then(|| Message {
            tool_calls: vec![ToolUse {
                id: call.id,
                tool: call.tool.clone(),
                arguments: call.arguments.clone(),
            }],
            tool_results: vec![result],
            // It was fetched with their credentials, and may hold more than the reply tells.
            audience: Audience::Only(turn.member),
            ..self.own_message(
                &turn.latest.message,
                MessageId(self.next_id()),
                Role::Tool,
                &format!("{}: {status}", call.tool),
            )
        });
        self.record_with(
            Fact::CallFinished { turn: turn.id, call: call.id, status },
            message,
            Some(content),
            sources,
        );
    }

    /// Leaves no call open: one that still waits for approval is declined.
    pub(super) fn end_turn(&mut self, turn: &Turn, outcome: Outcome) {
        for call in turn.calls().filter(|call| call.status == CallStatus::Planned) {
            self.record(Fact::CallDeclined { turn: turn.id, call: call.id });
        }
        // What was asked for is done, whether or not the offer that followed is taken up.
        let outcome = if turn.only_offers() { Outcome::Completed } else { outcome };
        self.record(Fact::TurnEnded { turn: turn.id, outcome });
        self.report_handled(turn, outcome);
    }

    pub(super) fn report_handled(&mut self, turn: &Turn, outcome: Outcome) {
        if !turn.handled {
            self.publish(ServerEvent::Handled { input: turn.latest.message.id, outcome });
        }
    }

    /// What Jarvis says or does in answer to `input`.
    pub(super) fn own_message(&self, input: &Message, id: MessageId, role: Role, text: &str) -> Message {
        Message {
            id,
            session: self.state.session,
            seq: self.next_seq(),
            role,
            level: Level::Conversation,
            // Models and tools may emit NUL, which PostgreSQL cannot store.
            text: text.replace('\0', ""),
            connector_type: input.connector_type.clone(),
            link_type: reply_link_type(input, self.state.kind),
            device: (role == Role::Assistant).then(|| reply_device(input)).flatten(),
            speaker: None,
            author: None,
            audience: Audience::Session,
            capture: None,
            tool_calls: Vec::new(),
            tool_results: Vec::new(),
            time: self.now,
        }
    }
}
