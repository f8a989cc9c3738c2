import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ButtonHTMLAttributes, type MouseEvent, useId, useRef, useState } from "react";
import { toastIfFails } from "./toast";

interface Props extends Omit<ButtonHTMLAttributes<HTMLButtonElement>, "onClick"> {
  look?: "plain" | "primary" | "quiet" | "danger";
  icon?: LucideIcon;
  isBusy?: boolean;
  /** If it returns a promise, the button is busy until that settles, and a failure is shown. */
  onClick?: () => unknown;
}

export function Button({ look = "plain", icon, isBusy, onClick, children, ...rest }: Props) {
  const [isPending, setPending] = useState(false);
  const isWorking = isBusy || isPending;
  const Icon = isWorking ? LoaderCircle : icon;

  function click({ currentTarget: button }: MouseEvent) {
    const result = isWorking ? undefined : onClick?.();
    if (!(result instanceof Promise)) return;
    setPending(true);
    // The label names the action, for the button may be another one by the next try.
    const action = button.getAttribute("aria-label") ?? button.textContent;
    void toastIfFails(action, result).finally(() => setPending(false));
  }

  return (
    <button
      type="button"
      className={`button ${look}`}
      aria-busy={isWorking}
      onClick={click}
      {...rest}
    >
      {Icon && <Icon className={isWorking ? "spin" : undefined} />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { label: string; icon: LucideIcon }) {
  return <Button className="button quiet square" aria-label={label} title={label} {...rest} />;
}

interface FileButtonProps extends Props {
  accept?: string;
  multiple?: boolean;
  onFiles: (files: File[]) => Promise<void>;
}

export function FileButton({ accept, multiple, onFiles, ...rest }: FileButtonProps) {
  const input = useRef<HTMLInputElement>(null);
  const action = useId();
  return (
    <>
      <Button {...rest} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        hidden
        accept={accept}
        multiple={multiple}
        onChange={({ target }) => {
          void toastIfFails(action, onFiles([...(target.files ?? [])]));
          // Otherwise choosing the same file again would not count as a change.
          target.value = "";
        }}
      />
    </>
  );
}
