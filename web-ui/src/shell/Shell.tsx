import type { JSX } from "react";
import { Link, NavLink, Outlet } from "react-router";

import { Refusal, token } from "../api/client";
import { queries, useLastingError, useServer } from "../api/queries";
import { Loaded } from "../parts/Loaded";
import { SignIn } from "./SignIn";
import { ThemeChoice } from "./ThemeChoice";

export function Shell(): JSX.Element {
  const server = useServer();
  const error = useLastingError(server);
  const isLockedOut = error instanceof Refusal && error.problem.status === 401;
  const isDisconnected = server.isRefetchError && !(server.error instanceof Refusal);

  function signOut(): void {
    token.set("");
    void queries.resetQueries();
  }

  return (
    <>
      <a className="skip" href="#main">
        Skip to content
      </a>
      <header className="top">
        <Link to="/" className="brand">
          <img src="/icon.svg" alt="" width={24} height={24} />
          Rillgate
        </Link>
        <nav aria-label="Main">
          <NavLink to="/" end>
            Jobs
          </NavLink>
          <NavLink to="/operators">Operators</NavLink>
        </nav>
        <span className="muted">{server.data?.read_only && "Read-only · "}Times are in UTC</span>
        <ThemeChoice />
        {server.data && !isLockedOut && <button onClick={signOut}>Sign out</button>}
      </header>
      {isDisconnected && (
        <p className="disconnected" role="alert">
          The server does not answer. This is what it last said; trying again.
        </p>
      )}
      <main id="main" tabIndex={-1} className={isDisconnected ? "stale" : undefined}>
        {isLockedOut ? <SignIn /> : <Loaded query={server}>{() => <Outlet />}</Loaded>}
      </main>
    </>
  );
}
