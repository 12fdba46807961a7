import type { JSX } from "react";
import { Link } from "react-router";

export function NotFound(): JSX.Element {
  return (
    <section className="card empty">
      <title>Not found · Rillgate</title>
      <h1>There is no such page</h1>
      <Link to="/">See all jobs</Link>
    </section>
  );
}
