/** What makes all charts look alike, in both themes. */

export const AXIS = { stroke: "var(--line)", tick: { fill: "var(--muted)", fontSize: 12 } };

export const GRID = { stroke: "var(--line)", vertical: false };

export const TOOLTIP = {
  isAnimationActive: false,
  contentStyle: { background: "var(--card)", border: "1px solid var(--line)", borderRadius: 6 },
};
