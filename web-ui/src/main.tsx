import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { createBrowserRouter, RouterProvider } from "react-router";

import { queries } from "./api/queries";
import { Checkpoints } from "./job/Checkpoints";
import { CheckpointTimeline } from "./job/CheckpointTimeline";
import { JobFrame } from "./job/JobFrame";
import { Logs } from "./job/Logs";
import { NodePage } from "./job/NodePage";
import { Overview } from "./job/Overview";
import { Revisions } from "./job/Revisions";
import { Snapshots } from "./job/Snapshots";
import { Deploy } from "./pages/Deploy";
import { Jobs } from "./pages/Jobs";
import { NotFound } from "./pages/NotFound";
import { Operators } from "./pages/Operators";
import { Shell } from "./shell/Shell";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/job.css";

const router = createBrowserRouter([
  {
    Component: Shell,
    children: [
      { index: true, Component: Jobs },
      { path: "deploy", Component: Deploy },
      { path: "operators", Component: Operators },
      {
        path: "jobs/:name",
        Component: JobFrame,
        children: [
          { index: true, Component: Overview },
          { path: "nodes/:node", Component: NodePage },
          { path: "checkpoints", Component: Checkpoints },
          { path: "checkpoints/:id", Component: CheckpointTimeline },
          { path: "snapshots", Component: Snapshots },
          { path: "logs", Component: Logs },
          { path: "definition", Component: Revisions },
        ],
      },
      { path: "*", Component: NotFound },
    ],
  },
]);

createRoot(document.getElementById("root") ?? document.body).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <RouterProvider router={router} />
    </QueryClientProvider>
  </StrictMode>,
);
