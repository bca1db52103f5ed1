// The server sends a heartbeat every 15 s. A connection without data for this long is considered broken.
const IDLE_TIMEOUT_MS = 45_000;
const MIN_RETRY_DELAY_MS = 1000;
const MAX_RETRY_DELAY_MS = 15_000;

// ResponseError is an error response. Its message is the problem's detail. The gateway's own errors have only a status.
export class ResponseError extends Error {
  static async readResponse(response) {
    const problem = await response.json().catch(() => ({}));
    const error = new ResponseError(problem.detail ?? `HTTP status ${response.status}`);
    error.isRetryable = response.status === 429 || (response.status >= 500 && response.status !== 501);
    error.retryAfterMs = 1000 * Number(response.headers.get("Retry-After")) || 0;
    return error;
  }
}

// followOrders reads the stream at url, and reconnects until signal aborts. It throws a non-retryable ResponseError,
// such as that of an expired token. It calls:
//   onOrder(order) for each open order and each change;
//   onReady(numbers) with the set of orders that this connection has sent: every other order has ended;
//   onDisconnect() before each retry.
export async function followOrders({ url, token, signal, onOrder, onReady, onDisconnect }) {
  let retryDelayMs = MIN_RETRY_DELAY_MS;
  while (!signal.aborted) {
    let snapshotNumbers = new Set();
    let retryAfterMs = 0;
    try {
      for await (const { type, data } of readEvents(url, token, signal)) {
        if (type === "order") {
          const order = JSON.parse(data);
          snapshotNumbers?.add(order.number);
          onOrder(order);
        } else if (type === "ready") {
          onReady(snapshotNumbers);
          snapshotNumbers = null;
          retryDelayMs = MIN_RETRY_DELAY_MS;
        }
      }
    } catch (error) {
      if (error instanceof ResponseError && !error.isRetryable) throw error;
      retryAfterMs = error.retryAfterMs ?? 0;
    }
    if (signal.aborted) return;
    onDisconnect();
    // The jitter spreads the reconnections of many tablets.
    await new Promise((resolve) => setTimeout(resolve, retryAfterMs + retryDelayMs * (0.5 + Math.random() / 2)));
    retryDelayMs = Math.min(2 * retryDelayMs, MAX_RETRY_DELAY_MS);
  }
}

// readEvents yields the server-sent events of one connection. It uses fetch, because EventSource cannot send an
// Authorization header.
async function* readEvents(url, token, signal) {
  const connection = new AbortController();
  let idleTimer;
  const resetIdleTimer = () => {
    clearTimeout(idleTimer);
    idleTimer = setTimeout(() => connection.abort(), IDLE_TIMEOUT_MS);
  };
  try {
    resetIdleTimer();
    const response = await fetch(url, {
      headers: { Authorization: `Bearer ${token}` },
      signal: AbortSignal.any([signal, connection.signal]),
    });
    if (!response.ok) throw await ResponseError.readResponse(response);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let buffer = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      resetIdleTimer();
      const blocks = (buffer + chunk.value).split("\n\n");
      buffer = blocks.pop();
      for (const block of blocks) yield { type: getField(block, "event"), data: getField(block, "data") };
    }
  } finally {
    clearTimeout(idleTimer);
    connection.abort();
  }
}

// getField returns the value of the named field of an event, or undefined.
function getField(block, name) {
  return block.split("\n").find((line) => line.startsWith(`${name}:`))?.slice(name.length + 1).trim();
}
