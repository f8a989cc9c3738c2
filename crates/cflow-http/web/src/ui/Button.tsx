import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ButtonHTMLAttributes, useRef, useState } from "react";
import { toastError } from "./toast";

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

  function click() {
    const result = isWorking ? undefined : onClick?.();
    if (!(result instanceof Promise)) return;
    setPending(true);
    void result.catch(toastError).finally(() => setPending(false));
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
          void onFiles([...(target.files ?? [])]).catch(toastError);
          // Otherwise choosing the same file again would not count as a change.
          target.value = "";
        }}
      />
    </>
  );
}
