import { graphlib, layout } from "@dagrejs/dagre";
import { Controls, type Edge, Handle, type Node, Position, ReactFlow } from "@xyflow/react";
import "@xyflow/react/style.css";
import { createContext, type JSX, type ReactNode, use, useMemo } from "react";
import { Link } from "react-router";

import type { Job, Schema } from "../api/types";
import * as format from "../format";
import { Meter, Trouble } from "../parts/figures";

const CARD = { width: 250, height: 206 };

/** The room at the bottom keeps the zoom buttons off the cards. */
const FIT = { maxZoom: 1, padding: { x: "16px", top: "16px", bottom: "52px" } } as const;

/** Above this, one subtask has clearly more than its share. */
const NOTABLE_SKEW = 1.5;

/** The cards read their figures from here, so that a refresh does not lay the graph out anew. */
const Figures = createContext<Job | null>(null);

const NODE_TYPES = { card: Card };

export function Graph({ job }: { job: Job }): JSX.Element {
  const shape = JSON.stringify([job.nodes.map((node) => node.name), job.edges]);
  const { nodes, edges, height } = useMemo(() => {
    const [names, links]: [string[], Schema["Edge"][]] = JSON.parse(shape);
    return arrange(names, links);
  }, [shape]);
  if (nodes.length === 0) return <p className="empty">The graph appears once the job starts.</p>;
  return (
    <div className="graph" style={{ height: Math.min(height + 68, 640) }}>
      <Figures value={job}>
        <ReactFlow
          key={shape}
          defaultNodes={nodes}
          defaultEdges={edges}
          nodeTypes={NODE_TYPES}
          fitView
          fitViewOptions={FIT}
          minZoom={0.1}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          deleteKeyCode={null}
          zoomOnScroll={false}
          preventScrolling={false}
        >
          <Controls showInteractive={false} fitViewOptions={FIT} />
        </ReactFlow>
      </Figures>
    </div>
  );
}

function arrange(
  names: string[],
  links: Schema["Edge"][],
): { nodes: Node[]; edges: Edge[]; height: number } {
  const graph = new graphlib.Graph().setGraph({ rankdir: "LR", ranksep: 130, nodesep: 24 });
  // Names such as `constructor` must not meet the layout's own objects.
  const id = (name: string): string => `node ${name}`;
  names.forEach((name) => graph.setNode(id(name), { ...CARD }));
  links.forEach((link) => graph.setEdge(id(link.from), id(link.to), {}));
  layout(graph);
  const nodes = names.map((name) => {
    const { x, y } = graph.node(id(name));
    const position = { x: x - CARD.width / 2, y: y - CARD.height / 2 };
    return { id: id(name), type: "card", position, data: { name }, ...CARD };
  });
  const edges = links.map((link, index) => ({
    id: `edge ${index}`,
    source: id(link.from),
    target: id(link.to),
    label: describe(link),
    className: link.transport,
  }));
  return { nodes, edges, height: Math.max(...nodes.map((node) => node.position.y)) + CARD.height };
}

function describe({ output, key, transport }: Schema["Edge"]): string {
  const way = key ? `by ${key.join(", ")}` : transport.replace("_", " ");
  return output === "main" ? way : `${output}, ${way}`;
}

function Card({ data }: { data: { name: string } }): ReactNode {
  const job = use(Figures);
  const node = job?.nodes.find(({ name }) => name === data.name);
  if (!job || !node) return null;
  const isBottleneck = job.bottleneck?.node === node.name;
  return (
    <Link to={`nodes/${node.name}`} className={`node nopan ${isBottleneck ? "bottleneck" : ""}`}>
      {node.role !== "source" && <Handle type="target" position={Position.Left} />}
      <div className="row spread">
        <strong title={node.name}>{node.name}</strong>
        {isBottleneck && <span className="badge warn">bottleneck</span>}
      </div>
      <span className="muted">
        {node.kind} {node.role} × {node.parallelism}
      </span>
      <dl>
        <dt>In, out</dt>
        <dd>
          {format.rate(node.records_in_per_second)}, {format.rate(node.records_out_per_second)}
        </dd>
        <dt>Busy</dt>
        <dd>
          <Meter share={node.busy} tone="warn" />
        </dd>
        <dt>Backpressure</dt>
        <dd>
          <Meter share={node.backpressure} tone="bad" />
        </dd>
        {node.lag ? (
          <>
            <dt>Yet to read</dt>
            <dd>{format.lag(node.lag)}</dd>
          </>
        ) : (
          <>
            <dt>Skew</dt>
            <dd className={node.skew > NOTABLE_SKEW ? "trouble" : undefined}>
              {node.skew.toFixed(1)}×
            </dd>
          </>
        )}
        <dt>Watermark</dt>
        <dd>{format.time(node.watermark)}</dd>
        <dt>Late, failed</dt>
        <dd>
          <Trouble count={node.late} />, <Trouble count={node.errors} />
        </dd>
      </dl>
      {node.role === "sink" && !job.edges.some((edge) => edge.from === node.name) ? null : (
        <Handle type="source" position={Position.Right} />
      )}
    </Link>
  );
}
