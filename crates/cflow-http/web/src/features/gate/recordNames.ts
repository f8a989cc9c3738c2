import { dictionary } from "@/i18n/locale";

/** The kinds of audit record. */
export const recordNames = dictionary({
  user_message: ["User's message", "用户消息"],
  prompt: ["Prompt", "提示"],
  turn_restarted: ["Turn measured anew", "本轮已重设起点"],
  left_unproved: ["Unproved edits noted", "已记录未证明的改动"],
  turn_end: ["Turn ended", "一轮结束"],
  trigger: ["Trigger scored", "触发评分"],
  record: ["Card filed", "已提交任务卡"],
  accepted: ["Card accepted", "任务卡已接受"],
  blocked: ["Card refused", "任务卡被拒绝"],
  claimed: ["Claimed", "已认领"],
  snapshot: ["Snapshot taken", "已生成快照"],
  dispatch_baseline: ["Baseline set", "已设定基线"],
  dispatch: ["Dispatched", "已派发"],
  test_run: ["Tests run", "已运行测试"],
  artifacts: ["Tests' own files noted", "已记录测试产物"],
  rewritten_by_tests: ["Files rewritten by tests noted", "已记录被测试改写的文件"],
  setup_ran: ["Set-up run", "已运行准备命令"],
  evidence: ["Evidence kept", "已保存证据"],
  old_failures: ["Old failures noted", "已记录原有失败"],
  hidden_tests: ["Hidden tests noted", "已记录隐藏测试"],
  falsify: ["Proof run", "已运行证明"],
  audited: ["Reviewed", "已审查"],
  agent_result: ["Agent's report", "智能体的报告"],
  verdict: ["Verdict", "裁定"],
  verdict_overwrite: ["Verdict replaced", "裁定被取代"],
  withdrawn: ["Withdrawn", "已撤回"],
  gave_up: ["Given up", "已放弃"],
  bypass_requested: ["Bypass asked for", "已请求豁免"],
  bypass_on: ["Bypass noted", "已记录豁免"],
  bypass_off: ["Bypass dropped", "已取消豁免"],
  bypass_auto_reset: ["Bypass ended", "豁免已结束"],
  approved: ["Approved", "已批准"],
  rebased: ["Base moved", "已更新基线"],
  widened: ["Scope widened", "范围已扩大"],
  lapsed: ["Task lapsed", "任务已失效"],
  cancelled: ["Task closed", "任务已关闭"],
  check: ["Check", "检查"],
  check_approved: ["Check approved", "检查已批准"],
  undo: ["Undo begun", "开始撤销"],
  undo_done: ["Undo done", "撤销完成"],
  session_checkpoint: ["Session summed up", "已汇总会话"],
  card_finding: ["Card questioned", "任务卡存在问题"],
  scope_violation: ["Scope overstepped", "改动超出范围"],
  prune: ["Pruned", "已清理"],
  write_denied: ["Edit refused", "修改被拒绝"],
  dispatch_denied: ["Dispatch refused", "派发被拒绝"],
  falsify_denied: ["Proof refused", "证明被拒绝"],
  verdict_denied: ["Pass refused", "未予通过"],
  bypass_denied: ["Bypass refused", "豁免被拒绝"],
  activation: ["Session activated", "会话已激活"],
  activation_gate_activated: ["Full card demanded", "要求完整的任务卡"],
  activation_gate_held: ["Card still incomplete", "任务卡仍不完整"],
  activation_gate_unlocked: ["Card complete", "任务卡已完整"],
  activation_released: ["Session released", "会话已放行"],
});

/** The verdicts other than a pass. */
export const verdictNames = dictionary({
  DIRECTION: ["Sound approach, to be redone", "方向正确，需要重做"],
  LOCAL: ["One defect remains", "尚有一处局部缺陷"],
});

/** The stages that map a change's edits. They have no column in the table of tests. */
export const mapStageNames = dictionary({
  traced: ["Tracing what the tests run", "追踪测试运行到的代码"],
  undone: ["With one edit undone", "撤销单项改动"],
});

export const roleNames = dictionary({
  executor: ["Executor", "执行者"],
  auditor: ["Auditor", "审计者"],
});
