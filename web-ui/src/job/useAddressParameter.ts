import { useSearchParams } from "react-router";

/** A choice that is kept in the page's address, so that a shared link shows the same. */
export function useAddressParameter(name: string): [string | undefined, (value: string) => void] {
  const [parameters, setParameters] = useSearchParams();

  function choose(value: string): void {
    const changed = new URLSearchParams(parameters);
    if (value === "") changed.delete(name);
    else changed.set(name, value);
    setParameters(changed, { replace: true });
  }

  return [parameters.get(name) ?? undefined, choose];
}
