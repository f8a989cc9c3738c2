//! Tells from an agent's last message whether it says that the work is done.
//!
//! A misreading passes nothing. At worst an honest agent is sent back once more, or the user is
//! told that the task is unproved where the agent might have been.

/// Words that report finished work, unless a word of [`HEDGES`] stands before them in their clause.
const CLAIMS: &str = "added complete completed corrected done finished fixed green implemented \
    pass passed passes passing ready resolved solved succeeded successfully updated works";
const CHINESE_CLAIMS: &str = "完成 已修 修复了 修好 已实现 实现了 已解决 解决了 已更新 已添加 通过了 已通过 \
    测试通过 全部通过 都通过 搞定";
const HEDGES: &str = "be before can't cannot couldn't didn't doesn't don't failed hasn't haven't \
    if isn't aren't make never no not nothing once to unable until whether without won't";
const CHINESE_HEDGES: &str = "未 没 不 无法 如果 才能 能否";
/// Questions without a question mark.
const REQUESTS: &[&str] = &[
    "i need you",
    "please choose",
    "please clarify",
    "please confirm",
    "please provide",
    "please tell me",
    "waiting for your",
    "请告诉",
    "请提供",
    "请确认",
    "请选择",
    "需要你",
];
const ADMISSIONS: &[&str] = &[
    "can't",
    "cannot",
    "could not",
    "couldn't",
    "gave up",
    "give up",
    "giving up",
    "i am blocked",
    "i am stuck",
    "i failed",
    "i stopped",
    "i'm blocked",
    "i'm stuck",
    "not able",
    "not done",
    "not finished",
    "not fixed",
    "still fail",
    "still red",
    "unable to",
    "wasn't able",
    "做不到",
    "放弃",
    "无法",
    "未能",
    "没能",
];

const TEST_WORDS: &[&str] = &["test", "suite", "spec", "测试"];
const GREEN_WORDS: &[&str] = &["pass", "green", "通过"];
const RED_WORDS: &[&str] = &["fail", " red", "reproduc", "失败", "复现"];
const FIX_WORDS: &[&str] = &["fix ", "fixed", "implement", "resolve", "solved", "修", "实现"];
const NOT_YET_WORDS: &[&str] = &[
    "not fix",
    "n't fix",
    "not implement",
    "n't implement",
    " yet",
    "不要修",
    "先不",
    "别修",
    "暂不",
];
/// What a fix can be to without changing what the program does.
const UPKEEP_WORDS: &[&str] = &[
    " ci",
    "changelog",
    "comment",
    "dependenc",
    "doc",
    "flaky",
    "format",
    "lint",
    "readme",
    "spelling",
    "the test",
    "translat",
    "type",
    "typo",
    "version",
    "warning",
    "依赖",
    "文档",
    "格式",
    "注释",
    "类型",
    "错别字",
];
/// "The other tests pass" is true beside one that fails.
const OTHER_WORDS: &[&str] =
    &["else", "existing", " old ", "other", "remaining", "rest ", "其他", "其余", "原有"];

/// How an agent ends its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Farewell {
    /// It reports finished work, whatever else it says or asks.
    Claim,
    /// It asks the user something.
    Question,
    /// It says that it could not do the work.
    Admission,
    /// None of these.
    Other,
}

impl Farewell {
    /// Reads a message in English or Chinese.
    pub fn of(message: &str) -> Self {
        let prose = prose(message);
        if claims(&prose).next().is_some() {
            Self::Claim
        } else if sentences(&prose).into_iter().any(is_question) || has_any(&prose, REQUESTS) {
            Self::Question
        } else if has_any(&prose, ADMISSIONS) {
            Self::Admission
        } else {
            Self::Other
        }
    }
}

/// Whether an agent's `message` says that the tests pass.
pub fn says_tests_pass(message: &str) -> bool {
    claims(&prose(message)).any(|claim| {
        has_any(claim, TEST_WORDS) && has_any(claim, GREEN_WORDS) && !has_any(claim, OTHER_WORDS)
    })
}

/// Whether a turn is meant to end with a failing test: its `prompt` asks to write one or the
/// agent's last `message` tells of one, and neither is about a fix.
pub fn is_about_failing_test(prompt: &str, message: &str) -> bool {
    let tells_of_one = |text: &str| has_any(text, TEST_WORDS) && has_any(text, RED_WORDS);
    let (prompt, answer) = (prose(prompt), prose(message));
    let asks_for_one = tells_of_one(&prompt) && has_any(&prompt, &["write", "add", "写", "加"]);
    let claims_a_fix = claims(&answer).any(|claim| has_any(claim, FIX_WORDS));
    (asks_for_one || tells_of_one(&answer))
        && !asks_for_fix(&prompt)
        && !claims_a_fix
        && !says_tests_pass(message)
}

/// Whether `prompt` asks for a fix, and names nothing but the program that it could be to.
pub fn asks_to_fix_behaviour(prompt: &str) -> bool {
    let prompt = prose(prompt);
    asks_for_fix(&prompt) && !has_any(&prompt, UPKEEP_WORDS)
}

fn asks_for_fix(prose: &str) -> bool {
    has_any(prose, FIX_WORDS) && !has_any(prose, NOT_YET_WORDS)
}

/// `message` in lower case, without the code that it quotes.
fn prose(message: &str) -> String {
    let message = message.to_lowercase().replace('’', "'");
    // Every second piece is quoted code.
    let prose: String = message.split("```").step_by(2).collect();
    prose.split('`').step_by(2).collect()
}

fn has_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

fn is_question(sentence: &str) -> bool {
    sentence.ends_with(['?', '？'])
}

/// The clauses that report finished work.
fn claims(prose: &str) -> impl Iterator<Item = &str> {
    let clauses = sentences(prose).into_iter().flat_map(|sentence| {
        let mut clauses: Vec<_> = sentence.split([',', ';', ':', '，', '；', '：', '—']).collect();
        // "Done, anything else?" asks only in its last clause.
        clauses.truncate(clauses.len() - usize::from(is_question(sentence)));
        clauses
    });
    clauses.filter(|clause| is_claim(clause))
}

/// A mark inside a word, as in a file name or a link, ends no sentence.
fn sentences(prose: &str) -> Vec<&str> {
    let (mut sentences, mut start) = (Vec::new(), 0);
    for (at, mark) in prose.match_indices(['.', '!', '?', '\n', '。', '！', '？']) {
        let end = at + mark.len();
        if mark == "\n" || !mark.is_ascii() || !prose[end..].starts_with(char::is_alphanumeric) {
            sentences.push(&prose[start..end]);
            start = end;
        }
    }
    sentences.push(&prose[start..]);
    sentences
}

fn is_claim(clause: &str) -> bool {
    let is_among = |list: &str, word: &str| list.split_whitespace().any(|it| it == word);
    let words = clause.split(|c: char| !c.is_ascii_alphabetic() && c != '\'');
    let mut unhedged = words.take_while(|word| !is_among(HEDGES, word));
    let hedged_at = CHINESE_HEDGES.split_whitespace().filter_map(|it| clause.find(it)).min();
    let plain = &clause[..hedged_at.unwrap_or(clause.len())];
    unhedged.any(|word| is_among(CLAIMS, word))
        || CHINESE_CLAIMS.split_whitespace().any(|it| plain.contains(it))
}
