import { dictionary } from "../../locale";

/** What to do when the fault is in text that is being edited, and that no task has seen. */
export const unsavedRemedies = dictionary({
  "policy-refused": [
    "Nothing was saved. Correct that line, and choose Save again.",
    "尚未保存任何内容。修正该行后再次点击“保存”。",
  ],
});
