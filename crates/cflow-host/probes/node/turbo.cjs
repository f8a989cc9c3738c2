// Loaded into Turborepo's launcher. One package's failure must not end the others' tests.
"use strict";

function install() {
  const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
  const own = process.argv.slice(2, end);
  const runsTests = own.some((word) => /(^|[#:])test/.test(word));
  if (runsTests && !own.some((word) => word.startsWith("--continue"))) {
    // Last, since newer versions would take a word after it for its value.
    process.argv.splice(end, 0, "--continue");
  }
}

module.exports = { install };
