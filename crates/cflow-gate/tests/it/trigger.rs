use cflow_core::Timestamp;
use cflow_gate::trigger::Decision::{Ignore, Review, Throttled, Trigger};
use cflow_gate::trigger::{Config, assess};

#[test]
fn the_reference_messages_score_as_published() {
    for (message, score, decision, read_only) in [
        ("fix the login typo", 0, Ignore, false),
        ("run the linter", 7, Ignore, false),
        ("trigger a rebuild", 9, Ignore, false),
        ("ask carlos", 10, Review, false),
        ("dispatch an executor", 17, Trigger, false),
        ("start the workflow", 27, Trigger, false),
        ("explain the workflow", 24, Trigger, true),
        ("explain then refactor the workflow", 24, Trigger, false),
        ("修复分页错误", 0, Ignore, false),
        ("自动备份数据库", 4, Ignore, false),
        ("交给子代理", 7, Ignore, false),
        ("执行单元测试", 9, Ignore, false),
        ("先留痕再裁定", 10, Review, false),
        ("启动工作流", 14, Review, false),
        ("走门禁", 17, Trigger, false),
        ("解释一下门禁流程", 22, Trigger, true),
        ("建任务卡并派发", 24, Trigger, false),
        // Latin words match whole, also where Chinese stands right beside them.
        ("the network is down", 0, Ignore, false),
        ("the workflow is ready", 24, Trigger, false),
        ("请用WORKFLOW处理", 24, Trigger, false),
    ] {
        let it = assess(&Config::default(), message, 1.0, &[], Timestamp(0));
        assert_eq!(
            (it.score, it.decision, it.read_only),
            (score, decision, read_only),
            "{message}"
        );
    }
}

#[test]
fn the_hourly_limit_is_reached_and_then_lapses() {
    let minute = |n: i64| Timestamp(n * 60_000);
    let mut history = Vec::new();
    let mut decide = |now| {
        let decision = assess(&Config::default(), "走门禁", 1.0, &history, now).decision;
        history.extend((decision == Trigger).then_some(now));
        decision
    };
    let decisions = [0, 1, 5, 10, 15, 20, 25, 30, 66].map(|n| decide(minute(n)));
    assert_eq!(
        decisions,
        [Trigger, Throttled, Trigger, Trigger, Trigger, Trigger, Throttled, Throttled, Trigger]
    );
}

#[test]
fn a_trigger_from_before_the_clock_stepped_back_throttles_nothing() {
    let (tomorrow, now) = (Timestamp(86_400_000), Timestamp(0));
    let decide = |history: &[_]| assess(&Config::default(), "走门禁", 1.0, history, now).decision;
    assert_eq!([decide(&[tomorrow]), decide(&[tomorrow, now])], [Trigger, Throttled]);
}

#[test]
fn custom_words_add_to_the_defaults_and_bad_content_falls_back() {
    let (config, warning) =
        Config::parse(r#"{"readOnlyIntentWords": ["Tell", ""], "feedbackLearningRate": 0.1}"#);
    let is_question = |message| assess(&config, message, 1.0, &[], Timestamp(0)).read_only;
    assert_eq!(
        (warning, ["tell me", "explain it", "go"].map(is_question)),
        (None, [true, true, false])
    );
    for text in ["", "[]", r#"{"keywordWeights": {"a": "3"}}"#, r#"{"userIntentWeight": 2}"#] {
        let (config, warning) = Config::parse(text);
        assert!(config == Config::default() && warning.is_some(), "{text}");
    }
}

#[test]
fn each_setting_moves_the_score_or_the_decision() {
    for (settings, message, complexity, expected) in [
        ("{}", "hello", 1.0, (0, 0.3, Ignore)),
        ("{}", "run", 1.0, (7, 0.6, Ignore)),
        ("{}", "monitor", 1.0, (4, 0.6, Ignore)),
        ("{}", "executor", 0.0, (3, 0.6, Ignore)),
        ("{}", "executor", 3.0, (8, 0.6, Ignore)),
        ("{}", "dispatch", 1.0, (14, 0.9, Review)),
        (r#"{"feedbackThresholdOffset": -1}"#, "dispatch", 1.0, (14, 0.9, Trigger)),
        (r#"{"autoTriggerThreshold": 14}"#, "dispatch", 1.0, (14, 0.9, Trigger)),
        (r#"{"autoTriggerThreshold": 7}"#, "run", 1.0, (7, 0.6, Ignore)),
        (r#"{"keywordWeights": {" Go ": 4, "": 9, "run": 0}}"#, "go", 1.0, (10, 0.6, Review)),
        (r#"{"contextRelevanceWeight": 0, "userIntentWeight": 1}"#, "run", 1.0, (20, 0.6, Trigger)),
        (r#"{"userIntentWeight": 0}"#, "monitor", 1.0, (0, 0.6, Ignore)),
    ] {
        let (config, warning) = Config::parse(settings);
        let it = assess(&config, message, complexity, &[], Timestamp(0));
        assert_eq!(
            ((it.score, it.confidence, it.decision), warning),
            (expected, None),
            "{message}"
        );
    }
    for name in ["contextRelevanceWeight", "userIntentWeight"] {
        assert!(Config::parse(&format!(r#"{{"{name}": -0.1}}"#)).1.is_some(), "{name}");
    }
    assert!(Config::parse(r#"{"keywordWeights": {"a": -1}}"#).1.is_some());
}

#[test]
fn the_limit_grows_with_a_sessions_length_and_its_complexity() {
    let now = Timestamp(0);
    let most_in_an_hour = |hours: i64, complexity| {
        let is_throttled = |count: &i64| {
            let minutes = [hours * 60].into_iter().chain((1..=*count).rev().map(|n| 5 + n));
            let history = Vec::from_iter(minutes.map(|ago| Timestamp(-ago * 60_000)));
            assess(&Config::default(), "走门禁", complexity, &history, now).decision == Throttled
        };
        (0..20).find(is_throttled).unwrap()
    };
    let limits = [(1, 1.0), (8, 1.0), (1, 3.0), (99, 1.0)].map(|it| most_in_an_hour(it.0, it.1));
    assert_eq!(limits, [6, 8, 9, 15]);
}
