import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // Older targets would compile `light-dark()` into something that the theme switch cannot steer.
  build: { cssTarget: ["chrome123", "firefox120", "safari17.5"], chunkSizeWarningLimit: 1000 },
  server: { proxy: { "/api": "http://127.0.0.1:7420" } },
});
