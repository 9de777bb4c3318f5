import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["target/", "end2end/test-results/"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  { files: ["bench/**"], languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  { files: ["crates/collect/**", "end2end/**/*.mjs"], languageOptions: { globals: globals.node } },
  { files: ["app/**", "server/src/**"], languageOptions: { globals: globals.browser } },
];
