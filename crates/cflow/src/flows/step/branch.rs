//! How a branch decides: by its expression, else by an agent that reads its prose, else by default.

use cflow_compiler::{Condition, EffectType};
use cflow_core::Code;
use cflow_engine::{Choice, Outcome, StepError};
use serde_json::{Value, json};

use super::Job;

const MAX_REASON_CHARS: usize = 1000;

impl Job {
    pub(super) async fn choose(&self) -> Result<Choice, StepError> {
        let (node, input) = (self.node(), self.input().await?);
        let condition = node.cond.as_ref().and_then(|cond| Condition::new(cond).ok());
        let named = condition.and_then(|condition| condition.case(&input));
        let found = named.as_ref().map_or("no case".into(), |case| format!("`{case:.100}`"));
        if let Some(case_id) = named.clone().filter(|case| node.cases.contains(case)) {
            Ok(Choice { case_id, reason: "The input names it.".into() })
        } else if self.planned().executor_profile.is_some() {
            Box::pin(self.ask_agent(input)).await
        } else if let Some(case_id) = node.default_case.clone() {
            Ok(Choice {
                case_id,
                reason: format!("It is the default, and the input names {found}."),
            })
        } else {
            let message =
                format!("The input names {found}, and the cases are: {}.", node.cases.join(", "));
            let next = "Give the branch a default, or another case.";
            let error = StepError::new(Code::BranchNoMatch, message, next)
                .permanent()
                .with_field("cases", &node.cases);
            Err(match named {
                Some(case) => {
                    error.with_variant("case-unmatched").with_field("case", format!("{case:.100}"))
                }
                None => error.with_variant("case-unnamed"),
            })
        }
    }

    async fn ask_agent(&self, input: Value) -> Result<Choice, StepError> {
        if let Some(queue) = &self.queue {
            let mut progress = self.progress().await?;
            return match self.work_away(queue, &self.site.folder, None, &mut progress).await? {
                Outcome::Chose(choice) => Ok(choice),
                _ => {
                    Err(StepError::other("The worker chose no case.")
                        .with_variant("no-case-chosen"))
                }
            };
        }
        let node = self.node();
        let describe = |case: &String| {
            let prose = node
                .case_conditions
                .as_ref()
                .and_then(|it| it.get(case))
                .map_or("", String::as_str);
            let fallback = if node.default_case.as_ref() == Some(case) {
                " Choose it if no other holds."
            } else {
                ""
            };
            format!("\n- {}: {prose}{fallback}", json!(case))
        };
        let contract = json!({
            "type": "object",
            "required": ["caseId", "reason"],
            "properties": { "caseId": { "enum": node.cases }, "reason": { "type": "string" } },
        });
        let mut step = self.step(input, contract);
        step.task = format!(
            "Choose the one case that holds for the input, and say why in a sentence.{}",
            String::from_iter(node.cases.iter().map(describe))
        );
        step.effects = vec![EffectType::FileRead];
        let answer = self.perform(&self.own_agent().await?, step).await?;
        let text = |field: &str| answer[field].as_str().unwrap_or_default();
        let reason =
            self.site.workspace.redact(text("reason")).chars().take(MAX_REASON_CHARS).collect();
        Ok(Choice { case_id: text("caseId").into(), reason })
    }
}
