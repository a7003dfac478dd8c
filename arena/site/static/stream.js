// Server-sent events. An EventSource would hide why a stream was refused, and never notice one that falls silent.
const SILENT_MS = 15_000;

/** Its message is the site's own, for the visitor. */
export class Refused extends Error {}

/** Yields `[name, data]`. A heartbeat is `["beat", words]`, whose words say what is wrong with the server, if anything. */
export async function* listen(address, signal) {
  const dropped = new AbortController();
  let timer;
  const expectMore = () => {
    clearTimeout(timer);
    timer = setTimeout(() => dropped.abort(), SILENT_MS);
  };
  try {
    expectMore();
    const response = await fetch(address, { signal: AbortSignal.any([signal, dropped.signal]), cache: "no-store" });
    if (!response.ok) throw new Refused((await response.json()).error);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
      expectMore();
      const events = (rest + chunk.value).split("\n\n");
      rest = events.pop();
      for (const text of events) {
        const [, name, data] = text.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
        yield name ? [name, JSON.parse(data)] : ["beat", text.slice(1).trim()];
      }
    }
  } finally {
    clearTimeout(timer);
    dropped.abort();
  }
}
