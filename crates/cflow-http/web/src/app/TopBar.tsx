import {
  Folder,
  History,
  Languages,
  RefreshCw,
  Settings,
  ShieldCheck,
  SunMoon,
  Workflow,
} from "lucide-react";
import { useEffect } from "react";
import { refresh } from "@/api/query";
import type { Workspace } from "@/api/types";
import { useIsPersonNeeded } from "@/features/runs/useRuns";
import { common } from "@/i18n/common";
import { locale } from "@/i18n/locale";
import { Button, IconButton } from "@/ui/Button";
import logo from "./logo.svg";
import { linkTo } from "./routes";
import { t } from "./text";
import { toggleTheme } from "./theme";
import { saveSettings } from "./workspace";

const SECTIONS = [
  ["flows", Workflow],
  ["runs", History],
  ["gate", ShieldCheck],
  ["settings", Settings],
] as const;

function switchLanguage() {
  locale.set(locale.get() === "en" ? "zh-CN" : "en");
  // The setting also decides the language that the assistant writes in.
  return saveSettings({ locale: locale.get() });
}

export function TopBar({ section, workspace }: { section: string; workspace?: Workspace }) {
  const isNeeded = useIsPersonNeeded();
  const title = [isNeeded && t.runWaits, workspace?.name, "cflow"].filter(Boolean).join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);

  return (
    <header className="top-bar">
      <a className="brand" href={linkTo("flows")}>
        <img src={logo} alt="" width={24} height={24} />
        cflow
      </a>
      <nav aria-label={t.sections}>
        {SECTIONS.map(([name, Icon]) => (
          <a key={name} href={linkTo(name)} aria-current={name === section ? "page" : undefined}>
            <Icon />
            {common[name]}
            {name === "runs" && isNeeded && (
              <span className="needed" title={t.runWaits} aria-hidden />
            )}
          </a>
        ))}
      </nav>
      {workspace && (
        <span className="row muted" title={workspace.root}>
          <Folder />
          <span className="clip">{workspace.name}</span>
        </span>
      )}
      <Button look="quiet" icon={Languages} onClick={switchLanguage}>
        {t.otherLanguage}
      </Button>
      <IconButton icon={SunMoon} label={t.toggleTheme} onClick={toggleTheme} />
      <IconButton icon={RefreshCw} label={t.reload} onClick={() => refresh("/")} />
    </header>
  );
}
