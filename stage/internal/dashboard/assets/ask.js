// ask returns the worker's answer, or nothing if the worker does not give it.
export async function ask(address) {
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(8000) });
    return response.ok ? await response.json() : undefined;
  } catch {
    return undefined;
  }
}
