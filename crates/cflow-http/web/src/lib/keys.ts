import type { KeyboardEvent } from "react";

/** Enter sends, but not with Shift, nor while an input method for Chinese picks characters. */
export const isSendKey = ({ key, shiftKey, nativeEvent }: KeyboardEvent) =>
  key === "Enter" && !shiftKey && !nativeEvent.isComposing;
