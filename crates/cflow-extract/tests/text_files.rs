//! Text formats, as people, Windows and spreadsheets save them.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use cflow_core::Code;
use cflow_extract::{Format, Options, extract};
use encoding_rs::{BIG5, GB18030, SHIFT_JIS, WINDOWS_1252};

fn text(bytes: impl AsRef<[u8]>, format: Format) -> String {
    extract(bytes.as_ref(), format, &Options::default()).unwrap().text
}

#[test]
fn every_encoding_and_line_ending_gives_the_text_of_a_clean_file() {
    let samples = [
        (GB18030, "姓名,部门\n张三,财务部\n"),
        (BIG5, "姓名,部門\n陳大文,這是財務部的資料\n"),
        (SHIFT_JIS, "名前,住所\n佐藤,東京都のどこか\n"),
        (WINDOWS_1252, "name,price\nCafé Müller,“5 €”\n"),
    ];
    for (legacy, sample) in samples {
        for (format, clean) in [
            (Format::Csv, sample.into()),
            (Format::Txt, sample.into()),
            (Format::Html, format!("<p>{sample}")),
            (Format::Json, format!("[\n{sample:?}\n]")),
        ] {
            let windows = clean.replace('\n', "\r\n");
            let marked = format!("\u{FEFF}{windows}");
            let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
                Vec::from_iter(text.encode_utf16().flat_map(bytes))
            };
            let saved = [
                legacy.encode(&windows).0.into(),
                utf16(&marked, u16::to_le_bytes),
                utf16(&marked, u16::to_be_bytes),
                utf16(&windows, u16::to_le_bytes),
                marked.into(),
                clean.replace('\n', "\r").into(),
            ];
            saved.into_iter().for_each(|bytes: Vec<u8>| {
                assert_eq!(text(bytes, format), text(&clean, format), "{format:?}")
            });
        }
    }
}

#[test]
fn a_named_encoding_is_obeyed_and_damaged_utf8_is_refused() {
    let mut options = Options::default();
    options.encoding = Some("windows-1251".into());
    assert_eq!(extract(b"\xE4\xE0", Format::Txt, &options).unwrap().text, "да");
    let cut = &"一二三四五六七八九十".as_bytes()[..29];
    assert_eq!(
        extract(cut, Format::Txt, &Options::default()).unwrap_err().code(),
        Code::InvalidEncoding
    );
}

#[test]
fn a_separator_is_detected() {
    let tables = [
        "item,price\n\"a; b\",\"1,5\"\n",
        "item;price\n\"a; b\";1,5\n",
        "item\tprice\na; b\t1,5\n",
        "item|price\na; b|1,5\n",
        "sep=:\nitem:price\na; b:1,5\n",
        "\"item\",\"price\",,\n\n\"a;\nb\",\"1,5\",,\n,,,\n",
    ];
    tables.into_iter().for_each(|table| {
        assert_eq!(text(table, Format::Csv), "item\tprice\na; b\t1,5", "{table}")
    });
}

#[test]
fn markup_gives_what_it_shows() {
    let page = "<title>T</title><style>p{}</style><script>if (a<b) x('</p>')</script><p>A &amp;\n <b>b</b>&eacute;<!-- no --><br>c\
        <table><tr><td rowspan=2>1<td>2<tr><td><p>3</p><table><tr><td>4</table></table>end";
    assert_eq!(text(page, Format::Html), "T\n\nA & bé\nc\n\n1\t2\n\t3 4\n\nend");
    assert_eq!(
        text("<a><b id='1'>x &amp; <![CDATA[<y>]]></b></a>", Format::Xml),
        "b id: 1\nb: x & <y>"
    );
    assert_eq!(
        text(r#"["\u4e2d\ud83d\ude00", "\\u4e2d\u0022"]"#, Format::Json),
        r#"["中😀", "\\u4e2d\u0022"]"#
    );
}

#[test]
fn a_cut_text_keeps_its_blocks_inside_it() {
    let mut options = Options::default();
    options.max_chars = Some(6);
    let read = extract("# 😀\nfirst\n\nsecond".as_bytes(), Format::Markdown, &options).unwrap();
    assert_eq!((&*read.text, read.truncated, read.original_chars), ("# 😀\n\nf", true, 18));
    assert_eq!(Vec::from_iter(read.blocks.iter().map(|it| (it.start, it.end))), [(0, 4), (6, 7)]);
}

#[test]
fn unmarked_utf16_of_any_script_is_read_and_a_stray_zero_is_not_taken_for_it() {
    for line in [
        "本合同由甲乙双方签订，金额一百万元。",
        "Договор подписан",
        "これは契約書です。",
        "계약서 서명",
    ] {
        for (count, order) in [(1, u16::to_le_bytes as fn(_) -> _), (50, u16::to_be_bytes)] {
            let clean = format!("{line}\r\n").repeat(count);
            let bytes = Vec::from_iter(clean.encode_utf16().flat_map(order));
            assert_eq!(text(bytes, Format::Txt), text(clean, Format::Txt));
        }
    }
    assert_eq!(text("Hello world\0", Format::Txt), "Hello world");
    let stray = extract(b"name,qty\nAnna\0,22\n", Format::Csv, &Options::default());
    assert_eq!(stray.unwrap_err().code(), Code::FormatMismatch);
}
