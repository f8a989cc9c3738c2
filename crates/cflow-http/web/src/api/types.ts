/** The server's types, from its OpenAPI document, under the names that the app uses. */

import type { components } from "./schema";

type Schemas = components["schemas"];

export type Agent = Schemas["Agent"];
export type Agents = Schemas["Agents"];
export type Attachment = Schemas["Attachment"];
export type Audit = Schemas["AuditDay"];
export type BatchReport = Schemas["BatchReport"];
export type BatchRow = Schemas["BatchRow"];
export type CfDraft = Schemas["CfDraft"];
export type CfRef = Schemas["CfRef"];
export type CfVersion = Schemas["CfVersion"];
export type ChatReply = Schemas["Revision"];
export type ChildRun = Schemas["ChildRun"];
export type Closing = Schemas["Closing"];
export type Compilation = Schemas["Compilation"];
export type ConfigFile = Schemas["SettingsText"];
export type Edit = Schemas["Edit"];
export type Effect = Schemas["Effect"];
export type FileMatches = Schemas["FileMatches"];
export type Finding = Schemas["Finding"];
export type FlowDraft = Schemas["FlowDraft"];
export type FlowEdge = Schemas["Edge"];
export type FlowNode = Schemas["Node"];
export type FlowPlan = Schemas["FlowPlan"];
export type FlowSource = Schemas["FlowSource"];
export type FlowVersion = Schemas["FlowVersion"];
export type GateSpec = Schemas["GateSpec"];
export type Invocation = Schemas["InvocationTrace"];
export type PlanNode = Schemas["PlanNode"];
export type ReadingList = Schemas["ReadingList"];
export type Manifest = Omit<Agent, "discovery" | "trusted" | "health">;
export type Printed = Schemas["Printed"];
export type Proposal = Schemas["Proposal"];
export type PublishedFlow = Schemas["Published"];
export type Question = Schemas["ShownQuestion"];
export type ResourceProfile = Schemas["ResourceProfile"];
export type ResourceRequirement = Schemas["ResourceRequirement"];
export type RunDetail = Schemas["RunDetail"];
export type RunReport = RunDetail["run"];
export type RunStarted = Schemas["RunId"];
export type RunSummary = Schemas["RunSummary"];
export type Sandbox = Schemas["Sandbox"];
export type Settings = Schemas["Settings"];
export type StepState = Schemas["StepState"];
export type TaskDetail = Schemas["ShownTask"];
export type TaskOverview = Schemas["TaskOverview"];
export type Trace = Schemas["Trace"];
export type Undone = Schemas["Undone"];
export type UndoPreview = Schemas["UndoPreview"];
export type ValueSource = Schemas["ValueSource"];
export type Workspace = Schemas["WorkspaceInfo"];

/** One event of a run's stream. OpenAPI does not describe what a stream carries. */
export interface RunEvent {
  seq: number;
  type: string;
  node?: number;
  item?: number;
  data?: unknown;
  at: string | number;
}
