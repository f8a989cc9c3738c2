import { KeyRound } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { lockedOut } from "@/api/client";
import { refresh, useQuery } from "@/api/query";
import { follow } from "@/api/stream";
import type { Agent, Settings, Workspace } from "@/api/types";
import { EditorPage } from "@/features/editor/EditorPage";
import { GatePage } from "@/features/gate/GatePage";
import { HomePage } from "@/features/home/HomePage";
import { RunsPage } from "@/features/runs/RunsPage";
import { SettingsPage } from "@/features/settings/SettingsPage";
import { common } from "@/i18n/common";
import { locale } from "@/i18n/locale";
import { useStore } from "@/lib/store";
import { Empty, Loaded } from "@/ui/Loaded";
import { Failure, Prose } from "@/ui/Findings";
import { Toasts } from "@/ui/Toasts";
import { CrashGuard } from "./CrashGuard";
import { useRoute } from "./routes";
import { t } from "./text";
import { theme } from "./theme";
import { TopBar } from "./TopBar";
import { SurroundingsContext } from "./workspace";

export function App() {
  const language = useStore(locale);
  const colours = useStore(theme);
  const isLockedOut = useStore(lockedOut);

  useEffect(() => {
    document.documentElement.lang = language;
    document.documentElement.dataset.theme = colours;
  }, [language, colours]);

  if (isLockedOut) {
    return (
      <main className="app">
        <Empty icon={KeyRound} title={t.lockedTitle}>
          <Prose text={t.lockedBody} />
        </Empty>
      </main>
    );
  }
  return <Workbench language={language} />;
}

function Workbench({ language }: { language: string }) {
  const [section = "flows", ...rest] = useRoute();
  const { data: workspace, error } = useQuery<Workspace>("/workspace");
  const { data: settings, error: settingsError } = useQuery<Settings>("/settings");
  const { data: agents, error: agentsError } = useQuery<Agent[]>("/runtimes");
  const isOnline = useLiveUpdates();
  const surroundings = useMemo(
    () => workspace && settings && { workspace, settings, agents: agents ?? [] },
    [workspace, settings, agents],
  );

  // An agent is installed in a terminal, and no event tells of that.
  useEffect(() => {
    const lookAgain = () => refresh("/runtimes");
    window.addEventListener("focus", lookAgain);
    return () => window.removeEventListener("focus", lookAgain);
  }, []);

  const savedLocale = settings?.locale;
  useEffect(() => {
    if (savedLocale === "en" || savedLocale === "zh-CN") locale.set(savedLocale);
  }, [savedLocale]);

  // Phrases are read while rendering, so a new language starts the tree afresh.
  return (
    <div className="app" key={language}>
      <TopBar section={section} workspace={workspace} />
      {!isOnline && (
        <p className="banner bad" role="alert">
          <Prose text={common.unreachable} />
        </p>
      )}
      {isOnline && Boolean(agentsError) && (
        <div className="banner bad">
          <Failure error={agentsError} />
        </div>
      )}
      <main>
        <Loaded query={{ data: surroundings, error: error ?? settingsError }}>
          {(value) => (
            <SurroundingsContext value={value}>
              <CrashGuard key={section}>
                <Page section={section} parts={rest} />
              </CrashGuard>
            </SurroundingsContext>
          )}
        </Loaded>
      </main>
      <Toasts />
    </div>
  );
}

function Page({ section, parts }: { section: string; parts: string[] }) {
  const [first, second] = parts;
  if (section === "runs") return <RunsPage parts={parts} />;
  if (section === "gate") return <GatePage view={first} sessionId={second} />;
  if (section === "settings") return <SettingsPage />;
  return first ? <EditorPage key={first} flowId={first} /> : <HomePage />;
}

/** Keeps what is on screen current, and tells whether the server is there. */
function useLiveUpdates(): boolean {
  const [isOnline, setOnline] = useState(true);
  useEffect(
    () =>
      follow("/events", {
        onEvents: () => ["/runs?", "/flow"].forEach(refresh),
        onConnection(isOpen) {
          setOnline(isOpen);
          // Anything may have changed while nobody was listening.
          if (isOpen) refresh("/");
        },
      }),
    [],
  );
  return isOnline;
}
