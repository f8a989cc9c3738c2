import { X } from "lucide-react";
import { useEffect } from "react";
import { common } from "@/i18n/common";
import { useStore } from "@/lib/store";
import { IconButton } from "./Button";
import { Failure } from "./Findings";
import { currentToast, dropFailure } from "./toast";

export function Toasts() {
  const shown = useStore(currentToast);
  useEffect(() => {
    addEventListener("hashchange", dropFailure);
    return () => removeEventListener("hashchange", dropFailure);
  }, []);
  return (
    <div role="status" className="toasts">
      {shown && (
        <div className="toast">
          <div className="grow">
            {"text" in shown ? shown.text : <Failure error={shown.error} />}
          </div>
          <IconButton icon={X} label={common.close} onClick={() => currentToast.set(null)} />
        </div>
      )}
    </div>
  );
}
