// Vitest is ES modules, with nothing to patch. Its progress shows in what it assigns.
"use strict";

/**
 * Calls `listener` once, with the object that `key` is next assigned on: `owner` or an heir.
 * @param {object} owner
 * @param {string} key
 * @param {(target: object) => void} listener
 */
function onNextAssignment(owner, key, listener) {
  const current = Reflect.get(owner, key);
  Object.defineProperty(owner, key, {
    configurable: true,
    get: () => current,
    set(value) {
      Reflect.deleteProperty(owner, key);
      // Not an assignment, which would come back here if `owner` has been frozen.
      const ownProperty = { value, writable: true, enumerable: true, configurable: true };
      Reflect.defineProperty(this, key, ownProperty);
      listener(this);
    },
  });
}

module.exports = { onNextAssignment };
