import { api, ApiError } from "@/api/client";
import type { CfDraft, Compilation, Finding, FlowSource } from "@/api/types";
import { draftRoute } from "@/flow/drafts";
import type { Edit } from "@/flow/edits";
import { arrangedIfReshaped, placed } from "@/flow/layout";
import { numbered } from "@/flow/revisions";
import { createStore, patchStore, type Store } from "@/lib/store";
import { type History, historyOf, record, redo, undo } from "./history";

interface DraftState {
  history: History<FlowSource>;
  /** The entry of the history that the server holds. */
  stored: FlowSource;
  /** Why the last save failed. */
  error?: unknown;
}

export interface Check {
  /** The `contentKey` of what was checked. */
  key: string;
  findings: Finding[];
  /** Absent if the flow did not compile. */
  compilation?: Compilation;
}

export const isConflict = (error: unknown) =>
  error instanceof ApiError && error.code === "FLOW_DRAFT_STALE";

/** A draft while it is edited. It outlives its page, so that leaving loses no edit and no undo. */
export class OpenDraft {
  readonly state: Store<DraftState>;
  /** The last check and the last run that were started from the editor. */
  readonly trial = createStore<{ check?: Check; runId?: string; runtimeId?: string }>({});
  /** The source as the server has it, with its revision numbers. */
  private saved: FlowSource;
  /** Includes those of removed steps, which an undo may bring back. */
  private readonly savedCapabilities = new Map<string, CfDraft>();
  private lastSave: Promise<unknown> = Promise.resolve();

  constructor(saved: FlowSource) {
    const stored = placed(saved);
    this.state = createStore({ history: historyOf(stored), stored });
    this.saved = this.remember(saved);
  }

  get source(): FlowSource {
    return this.state.get().history.present;
  }

  get isDirty(): boolean {
    return this.source !== this.state.get().stored;
  }

  edit = (change: Edit, subject?: string) =>
    this.step((history) =>
      record(history, arrangedIfReshaped(history.present, change(history.present)), subject),
    );
  undo = () => this.step(undo);
  redo = () => this.step(redo);

  /** Saves what is unsaved, after any save under way, and gives what the server then holds. */
  save = (): Promise<FlowSource> => {
    const saving = this.lastSave.then(() => this.write());
    this.lastSave = saving.catch((error: unknown) => patchStore(this.state, { error }));
    return saving;
  };

  /** Takes what the server holds. What was on screen stays one undo away. */
  reload = async () => {
    await this.lastSave;
    this.adopt(await api.get<FlowSource>(draftRoute(this.saved.flowDraft.flowId)));
  };

  /** Takes a version that was saved elsewhere, unless that would replace unsaved edits. */
  catchUp(saved: FlowSource) {
    if (!this.isDirty && saved.flowDraft.revision > this.saved.flowDraft.revision)
      this.adopt(saved);
  }

  private adopt(saved: FlowSource) {
    const stored = placed(saved);
    this.saved = this.remember(saved);
    this.state.set({ history: record(this.state.get().history, stored), stored });
  }

  private step(change: (history: History<FlowSource>) => History<FlowSource>) {
    patchStore(this.state, { history: change(this.state.get().history) });
  }

  private remember(saved: FlowSource): FlowSource {
    for (const draft of saved.cfDrafts) this.savedCapabilities.set(draft.cfId, draft);
    return saved;
  }

  private async write(): Promise<FlowSource> {
    const stored = this.source;
    if (this.isDirty) {
      const next = numbered(stored, this.saved.flowDraft.revision + 1, this.savedCapabilities);
      await api.put(draftRoute(next.flowDraft.flowId), next);
      this.saved = this.remember(next);
    }
    patchStore(this.state, { stored, error: undefined });
    return this.saved;
  }
}
