// The token is stored in sessionStorage, which is private to this tab, and is sent only in the Authorization header.
const tokenStorageKey = "jumun-token";

export const hasToken = () => sessionStorage.getItem(tokenStorageKey) !== null;
export const clearToken = () => sessionStorage.removeItem(tokenStorageKey);

/** Stores the token in input, which is a bare token, "Bearer TOKEN" or a sign-in link. */
export function storeToken(input) {
  sessionStorage.setItem(tokenStorageKey, input.replace(/^.*(#token=|bearer\s)/is, "").replace(/[^\w.-]/g, ""));
}

/** A failed request. message is the problem's detail. status is the HTTP status, or 0 if there was no response. */
class ApiError extends Error {
  constructor(status, detail) {
    super(detail.charAt(0).toUpperCase() + detail.slice(1));
    this.status = status;
  }
}

/**
 * Returns the decoded JSON body of a 2xx response, or null if it has none. Throws an ApiError otherwise, unless the
 * request was aborted. A 401 also dispatches "token-rejected", except during sign-in.
 */
async function sendRequest(path, options) {
  const headers = { ...options.headers, Authorization: `Bearer ${sessionStorage.getItem(tokenStorageKey)}` };
  let response, text;
  try {
    response = await fetch(path, { ...options, headers });
    text = await response.text();
  } catch (error) {
    throw options.signal?.aborted ? error : new ApiError(0, "The server did not respond.");
  }
  const body = text && response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (response.ok) return body;
  if (response.status === 401 && path !== "/v1/console/session") dispatchEvent(new Event("token-rejected"));
  throw new ApiError(response.status, `${body?.detail ?? `the server returned status ${response.status}`}.`);
}

export const fetchJson = (path, signal) => sendRequest(path, { signal });

export const sendCommand = (orderNumber, commandName, body, headers) =>
  sendRequest(`/v1/console/orders/${orderNumber}/${commandName}`, {
    method: "POST", body: body && JSON.stringify(body), headers: { "Content-Type": "application/json", ...headers },
  });

/** Calls callback immediately, and then every intervalMillis while the tab is visible, until signal aborts. */
export async function startPolling(signal, intervalMillis, callback) {
  for (let isFirstRun = true; !signal.aborted; isFirstRun = false) {
    if (isFirstRun || !document.hidden) await callback();
    await new Promise((resolve) => setTimeout(resolve, intervalMillis));
  }
}
