import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  js.configs.recommended,
  ts.configs.recommendedTypeChecked,
  {
    languageOptions: { parserOptions: { project: "./tsconfig.json" } },
    rules: {
      // The type checker knows the globals, also in JavaScript.
      "no-undef": "off",
      // Nothing else brings the bindings' declarations into an author's project.
      "@typescript-eslint/triple-slash-reference": ["error", { path: "always" }],
    },
  },
  {
    // These rules do not see casts in JSDoc.
    files: ["**/*.js"],
    extends: [ts.configs.disableTypeChecked],
  },
);
