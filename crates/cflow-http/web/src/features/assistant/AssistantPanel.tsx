import { Eraser, Sparkles } from "lucide-react";
import { useEffect, useRef } from "react";
import { useEditor } from "@/features/editor/context";
import { common } from "@/i18n/common";
import { patchStore, useStore } from "@/lib/store";
import { Badge } from "@/ui/Badge";
import { Button, IconButton } from "@/ui/Button";
import { Failure } from "@/ui/Findings";
import { Empty } from "@/ui/Loaded";
import { SidePanel, useIsPanelOpen } from "@/ui/SidePanel";
import { AssistantTrace, Working } from "./AssistantTrace";
import { Composer } from "./Composer";
import { Reply } from "./Reply";
import { RevisionCard } from "./RevisionCard";
import { t } from "./text";
import { useChat } from "./useChat";

export function AssistantPanel() {
  const { store, pending, unanswered, send, ask } = useChat();
  const { messages, revision } = useStore(store);
  const { flowId } = useEditor().source.flowDraft;
  const log = useRef<HTMLDivElement>(null);
  const isOpen = useIsPanelOpen("right");

  useEffect(() => {
    log.current?.scrollTo({ top: log.current.scrollHeight });
  }, [messages, unanswered, isOpen]);

  // A reload loses the call, but not the message that it left without an answer.
  const last = messages.at(-1);
  const isOrphaned = !pending && last?.role === "user";
  const prompt = unanswered?.prompt ?? (isOrphaned && { text: last.content, attachments: [] });

  const header = (
    <>
      <h2 className="grow">{t.assistant}</h2>
      {messages.length > 0 && (
        <IconButton icon={Eraser} label={t.clear} onClick={() => store.set({ messages: [] })} />
      )}
    </>
  );

  return (
    <SidePanel side="right" label={t.panel} header={header}>
      <div
        ref={log}
        className="scroll padded stack"
        role="log"
        aria-label={t.conversation}
        tabIndex={0}
      >
        {messages.length === 0 && (
          <Empty icon={Sparkles} title={t.welcome}>
            <p>{t.welcomeBody}</p>
            {[t.explain, t.improve, t.diagnose].map((text) => (
              <Button key={text} onClick={() => send({ text, attachments: [] })}>
                {text}
              </Button>
            ))}
          </Empty>
        )}
        {messages.map((message, index) => (
          <div key={index} className={`message ${message.role} stack tight`}>
            <p>{message.role === "user" ? message.content : <Reply text={message.content} />}</p>
            {message.verdict && (
              <p>
                <Badge tone={message.verdict === "accepted" ? "good" : "neutral"}>
                  {t[message.verdict]}
                </Badge>
              </p>
            )}
            {revision && revision.invocationId === message.invocationId && (
              <RevisionCard
                revision={revision}
                verdict={message.verdict}
                onVerdict={(verdict) =>
                  patchStore(store, { messages: messages.with(index, { ...message, verdict }) })
                }
              />
            )}
            {message.invocationId && <AssistantTrace invocationId={message.invocationId} />}
          </div>
        ))}
        {pending && <Working call={pending} />}
        {prompt && (
          <>
            {unanswered?.error ? (
              <Failure error={unanswered.error} />
            ) : (
              <p className="muted">{unanswered ? t.stopped : t.noAnswer}</p>
            )}
            <Button onClick={() => ask(prompt)}>{common.retry}</Button>
          </>
        )}
      </div>
      <div className="padded">
        <Composer
          keptAs={`message.${flowId}`}
          label={t.message}
          sendLabel={t.send}
          isBusy={Boolean(pending)}
          onSend={send}
        />
      </div>
    </SidePanel>
  );
}
