use cflow_audit::{ChainReport, Checkpoint, Format, Key, Mode, Record, Verifier, seal};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

fn key() -> Key {
    Key::new("sixteen characters or more").unwrap()
}

fn head_of(lines: &[String]) -> Checkpoint {
    lines.last().map_or_else(Checkpoint::empty, |line| Record::parse(line).unwrap().after())
}

fn extend(lines: &mut Vec<String>, key: Option<&Key>, count: usize) {
    for n in 0..count {
        let body = json!({"kind": "record", "goal": format!("修复 {n}")});
        lines.push(seal(&head_of(lines), key, &body).unwrap());
    }
}

fn chain(key: Option<&Key>) -> Vec<String> {
    let mut lines = Vec::new();
    extend(&mut lines, key, 5);
    lines
}

fn verify(lines: &[String], key: Option<&Key>, checkpoint: Option<Checkpoint>) -> ChainReport {
    let mut verifier = Verifier::new(Format::Cflow, key).through(checkpoint);
    lines.iter().for_each(|line| verifier.push(line));
    verifier.finish()
}

#[test]
fn an_untouched_chain_holds_and_states_its_mode() {
    for (key, mode) in [(None, Mode::Plain), (Some(key()), Mode::Hmac)] {
        let report = verify(&chain(key.as_ref()), key.as_ref(), None);
        assert_eq!((report.ok, report.total, report.mode), (true, 5, mode));
    }
}

#[test]
fn edited_removed_reordered_and_inserted_records_are_found() {
    let tamperings: [fn(&mut Vec<String>); 7] = [
        |lines| lines[2] = lines[2].replace("修复", "跳过"),
        |lines| drop(lines.remove(2)),
        |lines| drop(lines.remove(0)),
        |lines| lines.swap(1, 2),
        |lines| lines.insert(2, lines[1].clone()),
        |lines| lines.insert(2, "garbage".into()),
        |lines| lines.push(r#"{"kind":"verdict","verdict":"PASS"}"#.into()),
    ];
    for key in [None, Some(key())] {
        for (n, tamper) in tamperings.iter().enumerate() {
            let mut lines = chain(key.as_ref());
            tamper(&mut lines);
            assert!(!verify(&lines, key.as_ref(), None).ok, "tampering {n}");
        }
    }
}

#[test]
fn a_keyed_chain_cannot_be_forged_without_its_key() {
    let other = Key::new("some other key of good length").unwrap();
    for forger in [None, Some(&other)] {
        let mut extended = chain(Some(&key()));
        extend(&mut extended, forger, 1);
        assert_eq!(verify(&extended, Some(&key()), None).broken_at[0].position, 6);
        assert!(!verify(&chain(forger), Some(&key()), None).ok, "rewritten whole");
    }
    assert!(!verify(&chain(Some(&key())), None, None).ok, "no key, no answer");
}

#[test]
fn a_plain_chain_may_take_a_key_later() {
    let mut lines = chain(None);
    extend(&mut lines, Some(&key()), 2);
    let report = verify(&lines, Some(&key()), None);
    assert_eq!((report.ok, report.unkeyed), (true, 5));
}

#[test]
fn only_a_checkpoint_finds_a_chain_cut_off_or_regrown() {
    let mut lines = chain(None);
    let checkpoint = || Some(verify(&chain(None), None, None).checkpoint.parse().unwrap());
    extend(&mut lines, None, 2);
    assert!(verify(&lines, None, checkpoint()).ok, "growth is fine");
    lines.truncate(3);
    assert!(verify(&lines, None, None).ok);
    assert!(!verify(&lines, None, checkpoint()).ok, "cut off");
    extend(&mut lines, None, 4);
    assert!(!verify(&lines, None, checkpoint()).ok, "regrown");
}

#[test]
fn a_short_key_is_refused_not_ignored() {
    assert_eq!(Key::new("short").unwrap_err().code().as_str(), "BAD_AUDIT_KEY");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_changed_byte_is_found(line in 0..5usize, at: prop::sample::Index, flip in 1..128u8) {
        let mut lines = chain(None);
        let mut bytes = lines[line].clone().into_bytes();
        *at.get_mut(&mut bytes) ^= flip;
        lines[line] = String::from_utf8_lossy(&bytes).into_owned();
        prop_assert!(!verify(&lines, None, None).ok);
    }
}

#[test]
fn a_break_is_counted_on_its_day_and_reported_with_its_place() {
    let mut lines = chain(None);
    lines[3] = lines[3].replace("修复", "跳过");
    let mut verifier = Verifier::new(Format::of_first_line(&lines[0]), None);
    for (date, day) in [("first", &lines[..2]), ("second", &lines[2..])] {
        verifier.new_day(date.into());
        day.iter().for_each(|line| verifier.push(line));
    }
    let report = verifier.finish();
    let days = report.by_day.iter().map(|day| (&*day.date, day.day_broken, day.day_legacy));
    assert_eq!(Vec::from_iter(days), [("first", 0, 0), ("second", 1, 0)]);
    assert_eq!(report.finding().unwrap().subject, "audit record 4");
    assert_eq!(verify(&vec![String::new(); 11], None, None).broken_at.len(), 10);
}

#[test]
fn a_walk_may_start_midway_and_a_misfiled_record_is_a_break() {
    let lines = chain(None);
    for is_filed_right in [true, false] {
        let mut verifier = Verifier::new(Format::Cflow, None).after(head_of(&lines[..4]));
        verifier.push_filed(&lines[4], |_| is_filed_right);
        assert_eq!(verifier.finish().ok, is_filed_right);
    }
    assert!(verify(&[], Some(&key()), Some(Checkpoint::empty())).ok);
}

#[test]
fn a_keyed_record_opens_only_with_its_own_key() {
    let (lines, other) = (chain(Some(&key())), Key::new("some other key of good length").unwrap());
    let record = Record::parse(&lines[0]).unwrap();
    for (key, expected) in [
        (Some(&key()), Ok(())),
        (Some(&other), Err("it was written with another key")),
        (None, Err("it is keyed, and no key was given")),
    ] {
        assert_eq!((record.opens_with(key), record.check(key)), (expected.is_ok(), expected));
    }
    assert!(Record::parse(&chain(None)[0]).unwrap().opens_with(None));
    assert_eq!(format!("{:?}", key()), format!("Key({})", record.header.key_id.unwrap()));
}

#[test]
fn half_a_checkpoint_is_refused() {
    for hash in ["0".repeat(63), "g".repeat(64)] {
        assert!(format!("cflow-checkpoint:1:5:{hash}").parse::<Checkpoint>().is_err());
    }
}
