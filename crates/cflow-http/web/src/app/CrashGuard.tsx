import { TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { common } from "@/i18n/common";
import { Button } from "@/ui/Button";
import { Empty } from "@/ui/Loaded";
import { t } from "./text";

/** Keeps a fault in one page from blanking the window, and with it the way to unsaved edits. */
export class CrashGuard extends Component<{ children: ReactNode }, { fault?: string }> {
  state: { fault?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { fault: String(error) };
  }

  render() {
    if (!this.state.fault) return this.props.children;
    return (
      <Empty icon={TriangleAlert} title={t.crashed}>
        <code>{this.state.fault}</code>
        <Button onClick={() => this.setState({ fault: undefined })}>{common.retry}</Button>
      </Empty>
    );
  }
}
