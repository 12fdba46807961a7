import { type JSX, type ReactNode, useId, useRef } from "react";

import { useChange } from "../api/queries";
import { ErrorNote } from "./ErrorNote";

interface Props {
  /** On the button that asks, and on the one that confirms. */
  verb: string;
  title: string;
  isDangerous?: boolean;
  change: (form: FormData) => Promise<unknown>;
  children: ReactNode;
}

/** A button that explains a change, and asks for its options, before it makes it. */
export function Confirm({ verb, title, isDangerous, change, children }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const request = useChange(change);
  const close = (): void => dialog.current?.close();

  function open(): void {
    if (!request.isPending) request.reset();
    dialog.current?.showModal();
  }

  return (
    <>
      <button onClick={open} aria-busy={request.isPending}>
        {verb}…
      </button>
      <dialog ref={dialog} aria-labelledby={heading}>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            request.mutate(new FormData(event.currentTarget), {
              onSuccess: close,
              onError: () => dialog.current?.showModal(),
            });
          }}
        >
          <h2 id={heading}>{title}</h2>
          {children}
          <ErrorNote error={request.error} />
          <div className="row end">
            <button type="button" onClick={close}>
              Close
            </button>
            <button className={isDangerous ? "danger" : "primary"} disabled={request.isPending}>
              {request.isPending ? "Working…" : verb}
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
