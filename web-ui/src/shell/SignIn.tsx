import { useActionState, type JSX } from "react";

import { token } from "../api/client";
import { queries } from "../api/queries";
import { useStored } from "../api/stored";

async function tryToken(_: unknown, form: FormData): Promise<void> {
  token.set(String(form.get("token")).trim());
  // A request that is under way has the old token.
  await queries.cancelQueries();
  await queries.invalidateQueries();
}

export function SignIn(): JSX.Element {
  const [, signIn, isTrying] = useActionState(tryToken, undefined);
  const wasWrong = useStored(token) !== "" && !isTrying;

  return (
    <form className="card narrow" action={signIn}>
      <title>Sign in · Rillgate</title>
      <h1>Sign in</h1>
      <p className="muted">
        The token is the server’s <code>RILLGATE_TOKEN</code>, or else the file <code>token</code>{" "}
        in its data folder.
      </p>
      <label>
        Token
        <input name="token" type="password" pattern="\s*[!-~]+\s*" required autoFocus />
      </label>
      {wasWrong && (
        <p className="note bad" role="alert">
          The server does not take that token.
        </p>
      )}
      <button className="primary">Sign in</button>
    </form>
  );
}
