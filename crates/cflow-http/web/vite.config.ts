import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig(({ mode }) => ({
  resolve: { alias: { "@": fileURLToPath(new URL("src", import.meta.url)) } },
  build: {
    // The first browsers with `light-dark()`, which both themes are written in.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    // The bundle comes over loopback, where splitting it would gain nothing.
    chunkSizeWarningLimit: 1000,
    // React's `"use client"` and the like, in dependencies, mean nothing to a plain page.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  test: {
    include: [mode === "measure" ? "tests/*.measure.ts" : "tests/*.test.ts"],
    fileParallelism: false,
    testTimeout: 90_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
  },
}));
