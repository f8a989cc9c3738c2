//! A session as the fold of its records, and a task's view of a change.

use std::time::Duration;

use cflow_core::{Channel, Code, Digest, Finding, Result, Timestamp};
use cflow_gate::card::Tier;
use cflow_gate::change::{Change, Form};
use cflow_gate::contract::Role;
use cflow_gate::policy::Policy;
use cflow_gate::proof::Judgement;
use cflow_gate::session::{
    AuditorReview, Baseline, Closing, Conversation, Event, Origin, ProofSummary, Session, Stamp,
    Task, Verdict,
};
use serde_json::{Value, json};

use crate::card::{card, codes};
use crate::files::Memory;

const ROOT: &str = "/shop";
const START: Timestamp = Timestamp(0);
const AGENT: Stamp = Stamp { seq: 1, at: START, by: Channel::Agent, trusted: true };
const PERSON: Stamp = Stamp { by: Channel::Terminal, ..AGENT };
/// It says that a person wrote it, and anyone could have.
const FORGER: Stamp = Stamp { trusted: false, ..PERSON };
const CLAIM: Event = Event::Claimed { role: Role::Executor };
const DISPATCH: Event = Event::Dispatch { role: Role::Executor };

fn baseline(name: &str) -> Baseline {
    Baseline {
        snapshot: Digest::of(name.as_bytes()),
        cover: Digest::of(b""),
        head: None,
        landmarks: vec![],
        home_birth: None,
    }
}

fn task(inherited: &[Change], spent: u32) -> Task {
    Task::open(Digest::of(b"task"), &card(json!({})), baseline("first"), inherited, spent)
}

fn record(overrides: Value) -> Event {
    Event::Record { card: Box::new(card(overrides)), tier: Tier::SingleFile, origin: None }
}

fn verdict(verdict: Verdict) -> Event {
    let (notes, role) = Default::default();
    Event::Verdict { verdict, notes, role, snapshot: None, proof: None, bypassed: false }
}

fn cancel() -> Event {
    Event::Cancelled { root: ROOT.into(), snapshot: None, closing: None }
}

fn proved(findings: Vec<Finding>) -> Event {
    let (judgement, tree) = (Judgement { findings, ..Judgement::default() }, Digest::of(b""));
    let evidence = ProofSummary {
        baseline: tree,
        snapshot: tree,
        control_waived: false,
        judgement,
        runs: vec![],
    };
    Event::Falsify { evidence: Box::new(evidence) }
}

fn after(mut session: Session, stamp: Stamp, events: impl IntoIterator<Item = Event>) -> Session {
    events.into_iter().for_each(|event| session.apply(stamp, event));
    session
}

/// A session with an open task, after `events` of its agent.
fn dispatched<const N: usize>(events: [Event; N]) -> Session {
    let opened = Event::DispatchBaseline { task: Box::new(task(&[], 0)) };
    let start = [record(json!({})), CLAIM, opened, DISPATCH];
    after(Session::default(), AGENT, start.into_iter().chain(events))
}

fn refusal<T>(result: Result<T>) -> Option<Code> {
    result.err().map(|error| error.code())
}

#[test]
fn a_dispatch_needs_a_fresh_whole_card_a_claim_and_quota() {
    let carded = |events: Vec<Event>| after(Session::default(), AGENT, events);
    let hours = |count: u64| START.after(Duration::from_secs(count * 3600));
    let half = || record(json!({ "acceptance": [] }));
    for (session, now, expected) in [
        (Session::default(), START, Some(Code::NoCard)),
        (carded(vec![half()]), START, Some(Code::NoClaim)),
        (carded(vec![half(), CLAIM]), hours(4), None),
        (
            carded(vec![half(), CLAIM]),
            hours(4).after(Duration::from_secs(1)),
            Some(Code::CardStale),
        ),
        (carded(vec![CLAIM, half()]), START, Some(Code::NoClaim)),
        (carded(vec![record(json!({ "activation": true })), CLAIM]), START, None),
        (
            carded(vec![record(json!({ "activation": true })), half()]),
            START,
            Some(Code::ActivationPending),
        ),
        (dispatched([]), START, Some(Code::NoClaim)),
        (dispatched([DISPATCH, DISPATCH, DISPATCH, CLAIM]), START, None),
        (
            dispatched([DISPATCH, DISPATCH, DISPATCH, DISPATCH, record(json!({})), CLAIM]),
            START,
            Some(Code::QuotaSpent),
        ),
    ] {
        assert_eq!(refusal(session.may_dispatch(now)), expected, "{session:?}");
    }
    assert_eq!(
        [4, 5].map(|spent| refusal(task(&[], spent).need_quota())),
        [None, Some(Code::QuotaSpent)]
    );
}

#[test]
fn an_activated_session_names_what_its_card_lacks() {
    let empty = record(json!({ "activation": true, "scope": [], "acceptance": [], "verify": {} }));
    let session = after(Session::default(), AGENT, [empty]);
    assert_eq!(session.activation_pending(), ["scope", "acceptance", "verify.cmd"]);
}

#[test]
fn only_a_pass_that_still_stands_completes_and_closes_the_task() {
    let pass = || verdict(Verdict::Pass);
    let give_up = || Event::GaveUp { reason: "Too hard".into() };
    for (session, is_complete, is_open, judged) in [
        (dispatched([]), false, true, None),
        (dispatched([pass()]), true, false, None),
        (dispatched([pass(), verdict(Verdict::Local)]), false, true, None),
        (dispatched([pass(), Event::Withdrawn]), false, true, None),
        (dispatched([pass(), give_up()]), false, true, None),
        (dispatched([pass(), record(json!({}))]), false, false, Some(Code::NotDispatched)),
        (dispatched([cancel(), Event::Withdrawn]), false, false, Some(Code::NotDispatched)),
        (dispatched([cancel(), verdict(Verdict::Local)]), false, false, Some(Code::NotDispatched)),
    ] {
        let state =
            (session.is_complete(), session.open_task().is_some(), refusal(session.need_task()));
        assert_eq!(state, (is_complete, is_open, judged), "{session:?}");
    }
    assert_eq!(dispatched([give_up(), CLAIM]).gave_up.as_deref(), Some("Too hard"));
    assert_eq!(dispatched([give_up(), DISPATCH]).gave_up, None);
}

#[test]
fn a_closed_task_says_why_unless_a_person_cancelled_it() {
    let flow = Stamp { by: Channel::Flow, ..AGENT };
    let with_reason = |closing: &str| {
        let record = json!({ "kind": "cancelled", "root": ROOT, "closing": closing });
        Event::read(&record).unwrap().unwrap()
    };
    for (stamp, event, closing) in [
        (PERSON, cancel(), None),
        (flow, with_reason("step-failed"), Some(Closing::StepFailed)),
        (flow, cancel(), Some(Closing::ByFlow)),
        (flow, with_reason("of-a-newer-cflow"), Some(Closing::ByFlow)),
        (AGENT, Event::Lapsed { snapshot: Digest::of(b"") }, Some(Closing::Lapsed)),
    ] {
        assert_eq!(after(dispatched([]), stamp, [event]).task().unwrap().closing(), closing);
    }
}

#[test]
fn evidence_lasts_until_the_work_or_its_terms_may_change() {
    for (event, lasts) in [
        (CLAIM, true),
        (Event::Dispatch { role: Role::Auditor }, true),
        (DISPATCH, false),
        (record(json!({})), false),
        (Event::Rebased { root: ROOT.into(), baseline: baseline("second") }, false),
        (cancel(), false),
    ] {
        assert_eq!(
            dispatched([proved(vec![]), event.clone()]).evidence.is_some(),
            lasts,
            "{event:?}"
        );
    }
    let rebased = dispatched([Event::Rebased { root: ROOT.into(), baseline: baseline("second") }]);
    assert_eq!(rebased.task().unwrap().baseline, baseline("second"));
}

#[test]
fn a_record_that_anyone_could_have_written_is_neither_evidence_nor_a_review() {
    let (auditor, reason) = Default::default();
    let review = AuditorReview { auditor, snapshot: Digest::of(b""), approved: Some(true), reason };
    for (stamp, counts) in [(AGENT, true), (FORGER, false)] {
        let events = [proved(vec![]), Event::Audited { review: review.clone() }];
        let session = after(dispatched([]), stamp, events);
        assert_eq!(
            [session.evidence.is_some(), session.task().unwrap().review.is_some()],
            [counts; 2]
        );
    }
}

#[test]
fn only_a_person_releases_a_hold_and_only_the_one_that_they_saw() {
    let hold =
        |tree: &[u8]| Finding::new(Code::Refactor, "change", "", "").releasable(Digest::of(tree));
    for (stamp, approved, is_released) in [
        (PERSON, b"this", true),
        (PERSON, b"that", false),
        (AGENT, b"this", false),
        (FORGER, b"this", false),
    ] {
        let approval = Event::Approved { root: ROOT.into(), findings: vec![hold(approved)] };
        let session = after(dispatched([proved(vec![hold(b"this")])]), stamp, [approval]);
        assert_eq!(session.is_contradicted(), !is_released, "{stamp:?}");
    }
}

#[test]
fn only_a_persons_bypass_waives_the_control_and_only_for_one_dispatch() {
    let asked = |stamp| after(dispatched([]), stamp, [Event::BypassOn { reason: "Hurry".into() }]);
    for (stamp, is_granted) in [(PERSON, true), (AGENT, false), (FORGER, false)] {
        assert_eq!(asked(stamp).bypass_request().is_none(), is_granted);
        for (events, lasts) in [
            (vec![], true),
            (vec![DISPATCH], true),
            (vec![verdict(Verdict::Pass)], true),
            (vec![DISPATCH, verdict(Verdict::Pass)], true),
            (vec![verdict(Verdict::Local), DISPATCH], true),
            (vec![DISPATCH, DISPATCH], false),
            (vec![DISPATCH, Event::BypassOff], false),
            (vec![DISPATCH, record(json!({}))], false),
        ] {
            let is_waived = after(asked(stamp), AGENT, events.clone()).is_control_waived();
            assert_eq!(is_waived, is_granted && lasts, "{stamp:?} {events:?}");
        }
    }
}

#[test]
fn a_record_of_an_unknown_kind_is_passed_over_only_if_it_is_a_remark() {
    let read = |record: Value| Event::read(&record).map(|event| event.is_some()).ok();
    assert_eq!(read(json!({ "kind": "withdrawn" })), Some(true));
    assert_eq!(read(json!({ "kind": "write_denied" })), Some(false));
    assert_eq!(read(json!({ "kind": "from_the_future", "remark": true })), Some(false));
    assert_eq!(read(json!({ "kind": "from_the_future" })), None);
}

#[test]
fn a_task_opens_with_no_approval_whatever_its_record_says() {
    let mut forged = task(&[], 0);
    forged.approvals.insert(Digest::of(b"any"));
    let session = dispatched([Event::DispatchBaseline { task: Box::new(forged) }]);
    assert!(session.task().unwrap().approvals.is_empty());
}

/// Opens a task in the tree at `root`, by a card from the process in the tree `from`.
fn open_in(conversation: &mut Conversation, root: &str, from: &str) {
    let mut card = card(json!({}));
    card.env.root = root.into();
    let origin = Some(Origin { process: Some(from.into()), folder: None });
    let record = Event::Record { card: Box::new(card), tier: Tier::SingleFile, origin };
    let opened = Event::DispatchBaseline { task: Box::new(task(&[], 0)) };
    for event in [record, CLAIM, opened, DISPATCH] {
        conversation.apply(AGENT, Some(root), Some(event));
    }
}

#[test]
fn each_tree_of_a_conversation_has_its_own_state_and_a_checkpoint_keeps_it_all() {
    let mut conversation = Conversation::default();
    open_in(&mut conversation, "/a", "/a");
    open_in(&mut conversation, "/b", "/b");
    conversation.apply(AGENT, Some("/a"), Some(proved(vec![])));
    conversation.apply(AGENT, Some("/a"), Some(verdict(Verdict::Pass)));
    // A record of store format 1 names no tree.
    conversation.apply(AGENT, None, Some(DISPATCH));
    let restored: Conversation = serde_json::from_value(json!(conversation)).unwrap();
    assert_eq!(format!("{restored:?}"), format!("{conversation:?}"));
    let state = |root| {
        let session = restored.session(root);
        (session.is_complete(), session.evidence.is_some(), session.task().map(|it| it.dispatches))
    };
    assert_eq!(
        ["/a", "/b", "/c"].map(state),
        [(true, true, Some(1)), (false, false, Some(2)), (false, false, None)]
    );
}

#[test]
fn a_caller_reaches_its_own_tree_and_those_that_it_sent_a_card_to() {
    let mut conversation = Conversation::default();
    for (root, from) in [("/a", "/a"), ("/b", "/a"), ("/c", "/c")] {
        open_in(&mut conversation, root, from);
    }
    for (process, folder, expected) in [
        ("/a", None, &["/b", "/a"][..]),
        ("/b", None, &["/b"]),
        ("/d", None, &[]),
        ("/a", Some("/a"), &["/a"]),
    ] {
        let caller = Origin { process: Some(process.into()), folder: folder.map(Into::into) };
        assert_eq!(conversation.roots_for(&caller), expected, "{caller:?}");
    }
}

#[test]
fn a_conversation_forgets_old_trees_but_never_an_open_task() {
    let mut conversation = Conversation::default();
    open_in(&mut conversation, "/open", "/open");
    for root in (0..40).map(|number| format!("/{number}")) {
        open_in(&mut conversation, &root, &root);
        conversation.apply(AGENT, Some(&root), Some(verdict(Verdict::Pass)));
    }
    let roots = Vec::from_iter(conversation.roots());
    assert_eq!((roots.len(), roots[0], roots[16]), (17, "/39", "/open"));
}

#[test]
fn each_record_has_its_type() {
    let types = [CLAIM, DISPATCH, Event::Withdrawn].map(|event| event.record_type());
    assert_eq!(types, ["decision", "run", "resolution"]);
}

#[test]
fn a_task_finds_what_strays_unless_it_was_inherited_or_approved_as_it_stands() {
    let files = Memory(&[("src/a.py", "1", "2"), ("src/b.pem", "", "1"), ("out.pem", "1", "2")]);
    let inspect = |task: &Task, overrides| {
        task.inspect(&card(overrides), &Policy::default(), &files.changes(), &files).unwrap()
    };
    let mut own = task(&[], 0);
    let findings = inspect(&own, json!({}));
    assert_eq!(codes(&findings), "OUT_OF_SCOPE out.pem, SENSITIVE_PATH src/b.pem");
    let widened = json!({ "scope": ["src", "out.pem"], "confirmed": true });
    assert_eq!(codes(&inspect(&own, widened)), "CARD_LOOSENED card");

    own.approvals.extend(findings[0].approval);
    assert_eq!(codes(&inspect(&own, json!({ "confirmed": true }))), "APPROVED out.pem");
    for (content, expected) in [("2", ""), ("3", "OUT_OF_SCOPE out.pem")] {
        let heir = task(&Memory(&[("out.pem", "1", content)]).changes(), 0);
        assert_eq!(codes(&inspect(&heir, json!({ "confirmed": true }))), expected);
    }
}

#[test]
fn a_link_may_not_lead_out_of_the_tree() {
    for (target, expected) in [
        ("../tests/a", ""),
        ("/shop/tests/a", ""),
        ("../../a", "LINK_LEAVES_TREE src/link"),
        ("/shopping/a", "LINK_LEAVES_TREE src/link"),
    ] {
        let files = Memory(&[("src/link", "", target)]);
        let (mut changes, scope) = (files.changes(), card(json!({})).terms().scope().unwrap());
        assert_eq!(task(&[], 0).violations(&scope, &changes, &files).unwrap(), []);
        changes[0].new.as_mut().unwrap().form = Form::Link;
        assert_eq!(codes(&task(&[], 0).violations(&scope, &changes, &files).unwrap()), expected);
    }
}

#[test]
fn the_agreed_terms_give_way_only_to_stricter_or_approved_ones_in_the_same_tree() {
    let mut task = task(&[], 0);
    let [narrow, wide] = ["src/a.py", "**"].map(|entry| card(json!({ "scope": [entry] })));
    let mut elsewhere = narrow.clone();
    elsewhere.env.root = "/other".into();
    let scopes =
        [&narrow, &wide, &elsewhere].map(|it| task.agreed_terms(it).unwrap().scope.concat());
    assert_eq!(scopes, ["src/a.py", "src", "src"]);
    let hold = wide.terms().loosened_from(&task.agreed, task.id).unwrap().unwrap();
    task.approvals.extend(hold.approval);
    assert_eq!(task.agreed_terms(&wide).unwrap().scope, ["**"]);
}
