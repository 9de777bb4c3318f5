import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["target/", "end2end/test-results/"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  { files: ["app/**"], languageOptions: { globals: globals.browser } },
];
