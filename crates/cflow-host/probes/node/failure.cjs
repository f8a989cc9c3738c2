// Tells a test that failed from one that only asked for code that is not there.
"use strict";

const MISSING_CODE = /^(ERR_)?MODULE_NOT_FOUND$|^ERR_PACKAGE_PATH_NOT_EXPORTED$/;
const MISSING_MESSAGES = [
  /^(\w*Error: )?(Cannot find (module|package) |Failed to (load url|resolve import) )/,
  /^(\w*Error: )?The requested module .* does not provide an export named /,
  // A call to a missing export, as Babel, TypeScript and Vite compile it.
  /^(TypeError: )?(\(0 ?, [\w$.]+\)|__vi\w*_import_\d+__\.[\w$]+) is not a (function|constructor)/,
];

/**
 * @param {unknown} error Whatever was thrown, or a runner's copy of it.
 * @returns {string}
 */
function describe(error) {
  try {
    const { name, message, stack } = Object(error);
    // Jest leaves the message of a hook's error empty.
    if (message === "" && typeof stack === "string") return stack.split("\n")[0];
    if (typeof message !== "string") return String(error);
    return name ? `${name}: ${message}` : message;
  } catch {
    return "an error that cannot be printed";
  }
}

/**
 * @param {unknown} error
 * @returns {import("./report.cjs").Outcome}
 */
function failureOf(error) {
  const message = describe(error);
  const { code } = Object(error);
  const isMissing =
    (typeof code === "string" && MISSING_CODE.test(code)) ||
    MISSING_MESSAGES.some((pattern) => pattern.test(message));
  return { status: isMissing ? "unloadable" : "failed", message };
}

module.exports = { describe, failureOf };
