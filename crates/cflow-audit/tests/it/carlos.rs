use cflow_audit::{ChainReport, Format, Key, Verifier};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

const ZEROS: &str = "0000000000000000000000000000000000000000000000000000000000000000";
const SECRET: &str = "sixteen characters or more";
const HASHLESS: &str = r#"{"ts":"2025-01-01T00:00:00.000Z","type":"run","sessionID":"old"}"#;

/// A line and its hash, by Carlos Flow's formula.
fn record(event: &str, previous: &str, secret: Option<&str>) -> (String, String) {
    let input = format!("2026-01-02T03:04:05.678Zrundemo{{{event}}}{previous}");
    let hash = match secret {
        Some(secret) => {
            let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap();
            hex::encode(mac.chain_update(input).finalize().into_bytes())
        }
        None => hex::encode(Sha256::digest(input)),
    };
    let head = r#""ts":"2026-01-02T03:04:05.678Z","type":"run","sessionID":"demo""#;
    (format!(r#"{{{head},{event},"prevHash":"{previous}","hash":"{hash}"}}"#), hash)
}

fn verify(days: &[&[&str]], secret: Option<&str>) -> ChainReport {
    let key = secret.map(|secret| Key::new(secret).unwrap());
    let mut verifier = Verifier::new(Format::of_first_line(days[0][0]), key.as_ref());
    for day in days {
        verifier.new_day(String::new());
        day.iter().for_each(|line| verifier.push(line));
    }
    verifier.finish()
}

#[test]
fn the_published_vector_holds() {
    let (line, hash) = record(r#""kind":"record","tier":"single_file","goal":"修复""#, ZEROS, None);
    assert_eq!(hash, "922b0a4670e15e8ab1a26b822f478fa0e8f86fbddbb0ec5b5a5bfaf57ba22323");
    let report = verify(&[&[&line]], None);
    assert_eq!((report.ok, report.format), (true, Format::CarlosFlow));
    assert!(!verify(&[&[&line.replace("single", "double")]], None).ok);
}

#[test]
fn javascript_spellings_and_key_order_are_kept() {
    let (line, _) = record(r#""kind":"x","z":1e+21,"a":{"y":1,"b":"\ud83d"}"#, ZEROS, None);
    assert!(verify(&[&[&line]], None).ok);
}

#[test]
fn legacy_lines_are_counted_apart_but_cannot_enter_a_keyed_chain() {
    let (plain, _) = record(r#""kind":"a""#, ZEROS, None);
    let report = verify(&[&[HASHLESS, &plain, HASHLESS]], None);
    assert_eq!((report.ok, report.legacy), (true, 2));
    assert!(!verify(&[&[HASHLESS]], None).ok, "nothing was verified");
    assert!(!verify(&[&[&plain, "garbage"]], None).ok);

    let (keyed, _) = record(r#""kind":"a""#, ZEROS, Some(SECRET));
    assert!(verify(&[&[HASHLESS, &keyed]], Some(SECRET)).ok);
    assert!(!verify(&[&[&keyed, HASHLESS]], Some(SECRET)).ok);
}

#[test]
fn each_day_counts_its_own_broken_and_legacy_lines() {
    let (plain, _) = record(r#""kind":"a""#, ZEROS, None);
    let report = verify(&[&[HASHLESS, &plain, "garbage"], &[HASHLESS, HASHLESS]], None);
    let days = Vec::from_iter(report.by_day.iter().map(|day| (day.day_broken, day.day_legacy)));
    assert_eq!(days, [(1, 1), (0, 2)]);
}

#[test]
fn a_daily_restart_is_accepted_only_until_days_are_linked() {
    let (fresh, hash) = record(r#""kind":"a""#, ZEROS, None);
    let (linked, _) = record(r#""kind":"b""#, &hash, None);
    let report = verify(&[&[&fresh], &[&fresh], &[&linked]], None);
    assert_eq!((report.ok, report.restarts), (true, 1));
    assert!(!verify(&[&[&fresh], &[&linked], &[&fresh]], None).ok);
    assert!(!verify(&[&[&fresh, &fresh]], None).ok);
}
