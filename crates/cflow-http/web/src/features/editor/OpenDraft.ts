import { hasCode, type Versioned, versioned } from "@/api/client";
import type { CfDraft, Compilation, Finding, FlowSource } from "@/api/types";
import { difference } from "@/flow/difference";
import { draftRoute, findDraft } from "@/flow/drafts";
import type { Edit } from "@/flow/edits";
import { arrangedIfReshaped, placed } from "@/flow/layout";
import { numbered } from "@/flow/revisions";
import { nodeById } from "@/flow/stepTypes";
import { createStore, patchStore, type Store } from "@/lib/store";
import type { Typed } from "@/ui/parsedFields";
import { type History, historyOf, record, redo, undo } from "./history";
import { t } from "./text";

/** Text in a field of a step, or of the flow, that is no value yet and so cannot be saved. */
export type InvalidText = Typed & { nodeId?: string; name: string };

interface DraftState {
  history: History<FlowSource>;
  /** The entry of the history that the server holds. */
  stored: FlowSource;
  invalid: InvalidText[];
  /** Why the last save failed. */
  error?: unknown;
}

/** What the server does not have. */
export interface Unsaved {
  /** The edited flow, with the digest of the version that the edits began from. */
  edits?: { source: FlowSource; base: string };
  invalid: InvalidText[];
}

export interface Check {
  /** The `contentKey` of what was checked. */
  key: string;
  findings: Finding[];
  /** Absent if the flow cannot be tested. */
  compilation?: Compilation;
}

/** The server no longer holds the version that the edits began from. */
export class Conflict extends Error {
  constructor(readonly isDeleted: boolean) {
    super(isDeleted ? t.deletedElsewhere : t.conflict);
  }
}

export const isConflict = (error: unknown) =>
  error instanceof Conflict || hasCode(error, "FLOW_DRAFT_STALE");

/** A draft while it is edited. It outlives its page, so that leaving loses no edit and no undo. */
export class OpenDraft {
  readonly state: Store<DraftState>;
  /** The last check and the last run that were started from the editor. */
  readonly trial = createStore<{ check?: Check; runId?: string; runtimeId?: string }>({});
  /** The version that the edits are based on, with the server's revision numbers. */
  private saved: Versioned<FlowSource>;
  /** Includes those of removed steps, which an undo may bring back. */
  private readonly savedCapabilities = new Map<string, CfDraft>();
  private lastRequest: Promise<unknown> = Promise.resolve();

  constructor(saved: Versioned<FlowSource>, { edits, invalid }: Unsaved = { invalid: [] }) {
    const stored = placed(saved.document);
    const history = edits ? record(historyOf(stored), { ...edits.source }) : historyOf(stored);
    this.state = createStore({ history, stored, invalid });
    this.saved = { ...saved, digest: edits?.base ?? saved.digest };
    this.remember(this.saved);
  }

  private get flowId(): string {
    return this.saved.document.flowDraft.flowId;
  }

  get source(): FlowSource {
    return this.state.get().history.present;
  }

  get isDirty(): boolean {
    return this.source !== this.state.get().stored;
  }

  get invalid(): InvalidText[] {
    return this.state.get().invalid;
  }

  get unsaved(): Unsaved | undefined {
    const edits = this.isDirty ? { source: this.source, base: this.saved.digest } : undefined;
    return edits || this.invalid.length > 0 ? { edits, invalid: this.invalid } : undefined;
  }

  edit = (change: Edit, subject?: string) =>
    this.step((history) =>
      record(history, arrangedIfReshaped(history.present, change(history.present)), subject),
    );
  undo = () => this.step(undo);
  redo = () => this.step(redo);

  setInvalid(nodeId: string | undefined, name: string, typed: Typed | undefined) {
    const invalid = this.invalid.filter((it) => it.nodeId !== nodeId || it.name !== name);
    if (typed) invalid.push({ ...typed, nodeId, name });
    patchStore(this.state, { invalid });
  }

  /** Saves what is unsaved, and gives what the server then holds. */
  save = (): Promise<Versioned<FlowSource>> => this.inTurn(() => this.write());

  /** Drops the unsaved edits for what the server holds. */
  reload = () => this.inTurn(async () => this.adopt(await versioned.get(draftRoute(this.flowId))));

  /** Follows a save or a deletion elsewhere, which `seen` hints at, and tries a failed save again. */
  catchUp(seen: Versioned<FlowSource> | undefined) {
    // `seen` may be older than this tab's last save, so the server is asked again.
    if (this.state.get().error) this.save().catch(() => undefined);
    else if (seen?.digest !== this.saved.digest)
      this.inTurn(() => this.pull()).catch(() => undefined);
  }

  /** One request at a time, so that each knows what the one before it has saved. */
  private inTurn<Result>(request: () => Promise<Result>): Promise<Result> {
    const result = this.lastRequest.then(request);
    this.lastRequest = result.catch((error: unknown) => patchStore(this.state, { error }));
    return result;
  }

  /** The history starts anew, for an undo would otherwise erase the other tab's work. */
  private adopt(saved: Versioned<FlowSource>) {
    const stored = placed(saved.document);
    this.remember(saved);
    patchStore(this.state, { history: historyOf(stored), stored, error: undefined });
  }

  private step(change: (history: History<FlowSource>) => History<FlowSource>) {
    const history = change(this.state.get().history);
    // A removed step takes its invalid text along, for the next new step may get its id.
    const invalid = this.invalid.filter(
      ({ nodeId }) => !nodeId || nodeById(history.present, nodeId),
    );
    patchStore(this.state, { history, invalid });
  }

  private remember(saved: Versioned<FlowSource>) {
    this.saved = saved;
    for (const draft of saved.document.cfDrafts) this.savedCapabilities.set(draft.cfId, draft);
  }

  /** Takes up what the server holds, unless that would lose an edit. */
  private async pull() {
    const current = await findDraft(this.flowId);
    if (!current) throw new Conflict(true);
    if (current.digest === this.saved.digest) return this.remember(current);
    // The server has these very edits if the answer to their save was lost.
    if (!this.isDirty || difference(current.document, this.source).length === 0)
      this.adopt(current);
    else throw new Conflict(false);
  }

  private async write(): Promise<Versioned<FlowSource>> {
    await this.pull();
    const stored = this.source;
    if (this.isDirty) {
      const { document, digest } = this.saved;
      const next = numbered(stored, document.flowDraft.revision + 1, this.savedCapabilities);
      this.remember(await versioned.put(draftRoute(this.flowId), { document: next, digest }));
    }
    patchStore(this.state, { stored, error: undefined });
    return this.saved;
  }
}
