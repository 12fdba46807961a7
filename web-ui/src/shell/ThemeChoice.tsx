import { type JSX, useLayoutEffect } from "react";

import { Stored, useStored } from "../api/stored";

const theme = new Stored("theme");

export function ThemeChoice(): JSX.Element {
  const chosen = useStored(theme);
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = chosen;
  }, [chosen]);
  return (
    <select aria-label="Theme" value={chosen} onChange={(event) => theme.set(event.target.value)}>
      <option value="">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
