import { useState } from "react";

/** Runs work that may take a while or fail, and tells how it stands. */
export function useAction() {
  const [state, setState] = useState<{ isBusy: boolean; error?: unknown }>({ isBusy: false });

  async function perform(work: () => unknown) {
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error });
    }
  }

  return { ...state, perform };
}
