//! Tells from a user's message whether the gate should switch itself on.
//!
//! Three layers score a message: keywords, context words and intent. A throttle then keeps a
//! session from being triggered again and again.

mod config;

use std::time::Duration;

use cflow_core::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use config::Config;

const MAX_KEYWORD_SCORE: f64 = 50.0;
const MAX_CONTEXT_SCORE: f64 = 30.0;
const MAX_INTENT_SCORE: f64 = 20.0;

const CONTEXT_WORDS: &str = "work flow dispatch executor auditor 工作流 门禁 派发 审计 复核 任务卡";
const INTENTS: [(&str, &str); 3] = [
    ("workflow", "dispatch run execute trigger start 执行 派发 触发 工作流 门禁"),
    ("automation", "auto automate workflow process 自动 流程 调度"),
    ("management", "manage control monitor track 管理 监控"),
];

/// What the engine makes of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Decision {
    /// The message asks for gated work.
    Trigger,
    /// It might.
    Review,
    /// It does not.
    Ignore,
    /// The session was triggered too lately or too often.
    Throttled,
}

/// The keyword layer's part in a score.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct KeywordLayer {
    /// Before weighting.
    pub score: f64,
    /// The words found.
    pub matched_keywords: Vec<String>,
    /// The most that the layer gives.
    pub max_keyword_score: f64,
}

/// The context layer's part in a score.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ContextLayer {
    /// Before weighting.
    pub score: f64,
    /// The words found.
    pub matched_context: Vec<String>,
    /// The most that the layer gives.
    pub max_context_score: f64,
}

/// The intent layer's part in a score.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct IntentLayer {
    /// Before weighting.
    pub score: f64,
    /// `workflow`, `automation`, `management` or `generic`.
    pub intent_type: &'static str,
    /// The most that the layer gives.
    pub max_intent_score: f64,
}

/// A score, layer by layer.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Breakdown {
    /// Weighted keywords.
    pub keyword: KeywordLayer,
    /// Words of the gate's own trade.
    pub context: ContextLayer,
    /// What the message wants done.
    pub intent: IntentLayer,
}

/// The engine's reading of one message.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Assessment {
    /// What to do.
    pub decision: Decision,
    /// The score, which is true even when the session is throttled.
    pub score: u32,
    /// 0.3, 0.6 or 0.9, by how many words were found.
    pub confidence: f64,
    /// Why, in words.
    pub reason: String,
    /// Whether the message only asks to be told something.
    pub read_only: bool,
    /// The score, layer by layer.
    pub breakdown: Breakdown,
}

/// Assesses `message` in a session that was triggered at the times in `history`.
pub fn assess(
    config: &Config,
    message: &str,
    complexity: f64,
    history: &[Timestamp],
    now: Timestamp,
) -> Assessment {
    let text = Text::new(message);
    let complexity = if complexity == 0.0 { 1.0 } else { complexity };
    let breakdown = break_down(config, &text, complexity);
    let Breakdown { keyword, context, intent } = &breakdown;
    // The subtraction is done in floating point on purpose: it gives 0.49999999999999994, and the
    // scores that users tuned their thresholds to depend on that.
    let keyword_weight = 1.0 - config.context_relevance_weight - config.user_intent_weight;
    let score = (keyword.score * keyword_weight
        + context.score * config.context_relevance_weight
        + intent.score * config.user_intent_weight
        + 0.5)
        .floor();
    let hits = keyword.matched_keywords.len()
        + context.matched_context.len()
        + usize::from(intent.score > 0.0);
    let confidence = match hits {
        0 => 0.3,
        1 | 2 => 0.6,
        _ => 0.9,
    };

    let is_sure = score >= config.auto_trigger_threshold && confidence >= 0.8;
    let threshold = if is_sure { config.auto_trigger_threshold } else { config.trigger_threshold };
    let threshold = (threshold + config.feedback_threshold_offset).max(1.0);
    let (decision, reason) = match throttle(config, complexity, history, now) {
        Some(reason) => (Decision::Throttled, reason),
        None if score >= threshold => (Decision::Trigger, format!("{score} reaches {threshold}")),
        None if score < config.low_confidence_threshold => {
            (Decision::Ignore, format!("{score} is under {}", config.low_confidence_threshold))
        }
        None => (Decision::Review, format!("{score} is near {threshold}, and under it")),
    };
    let read_only = config.read_only_words().any(|word| text.has(word))
        && !config.mutating_words().any(|word| text.has(word));
    Assessment { decision, score: score as u32, confidence, reason, read_only, breakdown }
}

fn break_down(config: &Config, text: &Text, complexity: f64) -> Breakdown {
    let keywords = config.keywords().into_iter().filter(|(word, _)| text.has(word));
    let (matched_keywords, weights): (Vec<_>, Vec<f64>) = keywords.unzip();
    let context = CONTEXT_WORDS.split(' ').filter(|word| text.has(word));
    let matched_context: Vec<_> = context.map(str::to_owned).collect();
    let intent = INTENTS.iter().rfind(|(_, words)| words.split(' ').any(|word| text.has(word)));
    Breakdown {
        keyword: KeywordLayer {
            score: weights
                .iter()
                .fold(0.0, |sum, weight| sum + 5.0 * weight)
                .min(MAX_KEYWORD_SCORE),
            matched_keywords,
            max_keyword_score: MAX_KEYWORD_SCORE,
        },
        context: ContextLayer {
            score: (9.0 * matched_context.len() as f64 * complexity).min(MAX_CONTEXT_SCORE),
            matched_context,
            max_context_score: MAX_CONTEXT_SCORE,
        },
        intent: IntentLayer {
            score: if intent.is_some() { MAX_INTENT_SCORE } else { 0.0 },
            intent_type: intent.map_or("generic", |(name, _)| name),
            max_intent_score: MAX_INTENT_SCORE,
        },
    }
}

/// Why the session may not be triggered now, if it may not.
fn throttle(
    config: &Config,
    complexity: f64,
    history: &[Timestamp],
    now: Timestamp,
) -> Option<String> {
    // What a clock that has stepped back puts in the future would throttle until it caught up.
    let history = Vec::from_iter(history.iter().copied().filter(|then| *then <= now));
    let seconds_since = |then: &Timestamp| now.since(*then).as_secs_f64();
    let pause = config.min_trigger_interval_seconds;
    if seconds_since(history.last()?) < pause {
        return Some(format!("the last trigger was under {pause} s ago"));
    }
    let window = config.trigger_window_minutes;
    let recent = history.iter().filter(|then| seconds_since(then) < window * 60.0).count() as f64;
    let hours = now.since(*history.first()?).div_duration_f64(Duration::from_secs(3600));
    let limit = config.base_trigger_limit
        + config.session_length_coeff * hours
        + config.complexity_coeff * complexity
        - config.history_coeff * recent;
    let limit = limit.min(config.max_trigger_limit).max(1.0).floor();
    (recent >= limit).then(|| format!("{recent} triggers in {window} minutes reach the limit"))
}

/// A message in lower case, with `workflow` also read as `work` and `flow`.
struct Text(String);

impl Text {
    fn new(message: &str) -> Self {
        let mut text = Self(message.to_lowercase());
        if text.has("workflow") || text.has("workflows") {
            text.0.push_str("\nwork\nflow\nworkflow");
        }
        text
    }

    /// A Latin word must stand whole. Chinese has no spaces, so its words match anywhere.
    fn has(&self, word: &str) -> bool {
        let is_latin = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() && c < '\u{2E80}');
        let joins = |a, b| is_latin(a) && is_latin(b);
        self.0.match_indices(word).any(|(at, _)| {
            !joins(self.0[..at].chars().next_back(), word.chars().next())
                && !joins(word.chars().next_back(), self.0[at + word.len()..].chars().next())
        })
    }
}
