import { X } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { common } from "@/i18n/common";
import { Button, IconButton } from "./Button";
import { Failure } from "./Findings";
import { useAction } from "./useAction";

interface Props {
  title: string;
  onClose: () => void;
  /** The dialog closes when this succeeds, and shows why when it fails. */
  action?: { label: string; run: () => unknown; isDangerous?: boolean; isDisabled?: boolean };
  /** What the button that closes it says, where “Cancel” could be taken for the action. */
  dismissLabel?: string;
  isWide?: boolean;
  /** Whether closing it would lose something. Escape then warns first. */
  hasEdits?: boolean;
  children?: ReactNode;
}

export function Dialog({
  title,
  onClose,
  action,
  dismissLabel,
  isWide,
  hasEdits,
  children,
}: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { isBusy, error, perform } = useAction();
  const [isWarned, setWarned] = useState(false);
  // Closing through the element gives the focus back to whatever opened it.
  const close = () => dialog.current?.close();

  useEffect(() => dialog.current?.showModal(), []);
  useEffect(() => {
    if (error) dialog.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
  }, [error]);

  return (
    <dialog
      ref={dialog}
      className={isWide ? "wide" : undefined}
      aria-labelledby={titleId}
      onClose={onClose}
      onCancel={(event) => {
        if (!hasEdits || isWarned) return;
        event.preventDefault();
        setWarned(true);
      }}
    >
      <form
        onChange={() => setWarned(false)}
        onSubmit={(event) => {
          event.preventDefault();
          if (!isBusy)
            void perform(async () => {
              await action?.run();
              close();
            });
        }}
      >
        <h2 id={titleId}>{title}</h2>
        <div className="stack body">{children}</div>
        {Boolean(error) && (
          <div className="refusal">
            <Failure error={error} />
          </div>
        )}
        {isWarned && (
          <div className="refusal" role="alert">
            <p className="finding warn">{common.escapeAgain}</p>
          </div>
        )}
        {action && (
          <div className="row end footer">
            <Button onClick={close}>{dismissLabel ?? common.cancel}</Button>
            <Button
              type="submit"
              look={action.isDangerous ? "danger" : "primary"}
              isBusy={isBusy}
              disabled={action.isDisabled}
            >
              {action.label}
            </Button>
          </div>
        )}
        <span className="corner">
          <IconButton icon={X} label={common.close} onClick={close} />
        </span>
      </form>
    </dialog>
  );
}

type OpenerProps = ComponentProps<typeof Button> & { dialog: (close: () => void) => ReactNode };

/** A button that opens a dialog. */
export function DialogButton({ dialog, ...button }: OpenerProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button title={button["aria-label"]} {...button} onClick={() => setOpen(true)} />
      {isOpen && dialog(() => setOpen(false))}
    </>
  );
}

type ConfirmProps = ComponentProps<typeof Button> & {
  label: string;
  warning: string;
  dismissLabel?: string;
  onConfirm: () => unknown;
};

/** A button for something that cannot be taken back. Without children it shows only its icon. */
export function ConfirmButton({
  label,
  warning,
  dismissLabel,
  onConfirm,
  ...button
}: ConfirmProps) {
  return (
    <DialogButton
      aria-label={label}
      look={button.children ? "plain" : "quiet"}
      {...button}
      dialog={(close) => (
        <Dialog
          title={label}
          dismissLabel={dismissLabel}
          onClose={close}
          action={{ label, run: onConfirm, isDangerous: true }}
        >
          <p>{warning}</p>
        </Dialog>
      )}
    />
  );
}
