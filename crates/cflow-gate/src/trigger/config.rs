//! `trigger-config.json`: thresholds, and words that are added to the built-in ones.

use std::collections::BTreeMap;

use cflow_core::{Code, Finding};
use serde::Deserialize;

const KEYWORDS: [(f64, &str); 4] = [
    (4.0, "carlos 门禁"),
    (3.0, "work flow dispatch 工作流 任务卡 派发 子代理"),
    (2.0, "trigger execute 流程 触发 执行 调度 审计 复核 留痕 裁定"),
    (1.0, "start run"),
];
const READ_ONLY_WORDS: &str = "explain describe analyse analyze summarize summarise what why how \
    understand overview compare inspect read 查找 解释 分析 总结 为什么 是什么 调研 对比 了解 查看 \
    读一下 看看";
const MUTATING_WORDS: &str = "fix refactor change update implement add remove modify rewrite \
    migrate patch upgrade rename 修复 重构 修改 更新 实现 新增 删除 重写 迁移 改造 写一个 写个";

/// The settings of the trigger engine. Keys that it does not use are ignored.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub(super) base_trigger_limit: f64,
    pub(super) max_trigger_limit: f64,
    pub(super) session_length_coeff: f64,
    pub(super) complexity_coeff: f64,
    pub(super) history_coeff: f64,
    pub(super) context_relevance_weight: f64,
    pub(super) user_intent_weight: f64,
    pub(super) trigger_threshold: f64,
    pub(super) auto_trigger_threshold: f64,
    pub(super) low_confidence_threshold: f64,
    pub(super) trigger_window_minutes: f64,
    pub(super) min_trigger_interval_seconds: f64,
    pub(super) feedback_threshold_offset: f64,
    keyword_weights: BTreeMap<String, f64>,
    read_only_intent_words: Vec<String>,
    mutating_action_words: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            base_trigger_limit: 5.0,
            max_trigger_limit: 15.0,
            session_length_coeff: 0.5,
            complexity_coeff: 2.0,
            history_coeff: 0.3,
            context_relevance_weight: 0.3,
            user_intent_weight: 0.2,
            trigger_threshold: 15.0,
            auto_trigger_threshold: 25.0,
            low_confidence_threshold: 10.0,
            trigger_window_minutes: 60.0,
            min_trigger_interval_seconds: 300.0,
            feedback_threshold_offset: 0.0,
            keyword_weights: BTreeMap::new(),
            read_only_intent_words: Vec::new(),
            mutating_action_words: Vec::new(),
        }
    }
}

impl Config {
    /// The name of the file.
    pub const FILE_NAME: &str = "trigger-config.json";

    /// Reads the file's text. Bad content gives the defaults and a warning, so that a typo cannot
    /// switch the trigger off.
    pub fn parse(text: &str) -> (Self, Option<Finding>) {
        match Self::checked(text) {
            Ok(config) => (config, None),
            Err(warning) => (Self::default(), Some(warning)),
        }
    }

    fn checked(text: &str) -> Result<Self, Finding> {
        let warning = |reason: &str| {
            let message = format!("The defaults apply: {reason}.");
            Finding::new(Code::BadTriggerConfig, Self::FILE_NAME, message, "Correct the file.")
        };
        let fields = serde_json::from_str(text).map_err(|error| {
            warning(&format!("it is not a JSON object: {error}"))
                .with_variant("trigger-no-object")
                .with_field("said", error.to_string())
        })?;
        let mut config: Self = crate::json::arguments(fields).map_err(|error| {
            let key = &error.worst().subject;
            warning(&format!("`{key}` has the wrong type"))
                .with_variant("trigger-wrong-type")
                .with_field("key", key)
        })?;
        let (context, intent) = (config.context_relevance_weight, config.user_intent_weight);
        if context < 0.0 || intent < 0.0 || context + intent > 1.0 {
            let reason = "the layers' weights are negative or add up to more than 1";
            return Err(warning(reason).with_variant("trigger-layer-weights"));
        }
        if config.keyword_weights.values().any(|weight| *weight < 0.0) {
            return Err(
                warning("a keyword's weight is negative").with_variant("trigger-keyword-weight")
            );
        }
        let fold = |word: &String| word.trim().to_lowercase();
        config.keyword_weights =
            config.keyword_weights.iter().map(|(word, weight)| (fold(word), *weight)).collect();
        config.keyword_weights.remove("");
        for words in [&mut config.read_only_intent_words, &mut config.mutating_action_words] {
            *words = words.iter().map(fold).filter(|word| !word.is_empty()).collect();
        }
        Ok(config)
    }

    pub(super) fn keywords(&self) -> BTreeMap<String, f64> {
        let built_in = KEYWORDS
            .iter()
            .flat_map(|(weight, words)| words.split(' ').map(|word| (word.to_owned(), *weight)));
        built_in.chain(self.keyword_weights.clone()).collect()
    }

    pub(super) fn read_only_words(&self) -> impl Iterator<Item = &str> {
        READ_ONLY_WORDS.split(' ').chain(self.read_only_intent_words.iter().map(String::as_str))
    }

    pub(super) fn mutating_words(&self) -> impl Iterator<Item = &str> {
        MUTATING_WORDS.split(' ').chain(self.mutating_action_words.iter().map(String::as_str))
    }
}
