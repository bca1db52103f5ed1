// Sign-in and routing. The route is in the URL fragment, which the browser does not send to the server.
import { clearToken, fetchJson, hasToken, storeToken } from "./api.js";
import { createElement, renderField, renderNotice, setChildren } from "./dom.js";
import { setTimeZone } from "./format.js";
import { showOrder } from "./order.js";
import { showOverview } from "./overview.js";
import { showSearch } from "./search.js";

const main = document.querySelector("main");
let session = null;
// Aborts the requests and the polling of the current page on navigation.
let pageController = new AbortController();

function showSignIn(errorMessage) {
  const tokenInput = createElement("input", { name: "token", type: "password", required: true, autocomplete: "off" });
  const handleSubmit = (event) => {
    event.preventDefault();
    storeToken(tokenInput.value);
    showCurrentRoute();
  };
  document.title = "Sign in · Jumun";
  setChildren(main, createElement("form.card.sign-in", { submit: handleSubmit },
    createElement("h1", {}, "Sign in"),
    createElement("p.muted", {},
      "Paste a support token. ", createElement("code", {}, "orderctl token support"), " prints one."),
    errorMessage && renderNotice("error", errorMessage),
    renderField("Token", tokenInput),
    createElement("button.primary", {}, "Sign in")));
  tokenInput.focus();
}

function updateHeader(currentPage) {
  document.querySelector("nav").hidden = !session;
  document.querySelector("#account").hidden = !session;
  setChildren(document.querySelector("#user"), session && [...new Set([session.id, session.role])].join(" · "));
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.page === currentPage ? "page" : null;
  }
}

/** Shows the page for location.hash, or the sign-in form if there is no valid token. */
async function showCurrentRoute() {
  pageController.abort();
  pageController = new AbortController();
  const { signal } = pageController;
  if (location.hash.startsWith("#token=")) {
    storeToken(location.hash);
    history.replaceState(null, "", "#/");
    session = null;
  }
  let errorMessage;
  try {
    session = hasToken() ? session ?? await fetchJson("/v1/console/session", signal) : null;
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401 || error.status === 403) clearToken();
    errorMessage = error.status === 403 ? "The console needs a support or reader token." : error.message;
  }

  const [, page, orderNumber, query] = location.hash.match(/^#\/(orders)(?:\/([^?]+))?(?:\?(.*))?$/) ?? [];
  updateHeader(page ?? "overview");
  if (!session) return showSignIn(errorMessage);
  setTimeZone(session.time_zone);
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  if (orderNumber) showOrder(main, signal, session, orderNumber);
  else if (page) showSearch(main, signal, session, new URLSearchParams(query));
  else showOverview(main, signal);
}

document.querySelector("#sign-out").addEventListener("click", () => {
  clearToken();
  showCurrentRoute();
});
addEventListener("token-rejected", () => {
  session = null;
  showCurrentRoute();
});
addEventListener("hashchange", showCurrentRoute);
showCurrentRoute();
