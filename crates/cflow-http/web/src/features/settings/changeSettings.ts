import type { Settings } from "@/api/types";
import { saveSettings } from "@/app/workspace";
import { toastIfFails } from "@/ui/toast";

/** Saves from a field, which has no place of its own for a failure. */
export const changeSettings = (patch: Partial<Settings>) =>
  void toastIfFails("settings", saveSettings(patch));
