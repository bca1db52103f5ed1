// Creates every DOM node of the console. A string child always becomes a text node, so user input is never HTML.

function initializeNode(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return setChildren(node, children);
}

/** Replaces the children of node and returns it. Arrays are flattened; false, null and undefined are omitted. */
export function setChildren(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

/** Creates an element from the selector "tag.class.class". A function in attributes becomes an event listener. */
export function createElement(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return initializeNode(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

export const createSvgElement = (tag, attributes, ...children) =>
  initializeNode(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const renderCard = (title, ...children) =>
  createElement("section.card", {}, createElement("h2", {}, title), children);

export const renderField = (label, control) =>
  createElement("label.field", {}, createElement("span", {}, label), control);

export const renderSelect = (name, labelsByValue, selectedValue) =>
  createElement("select", { name }, Object.entries(labelsByValue).map(([value, label]) =>
    createElement("option", { value, selected: value === selectedValue }, label)));

/** Renders [name, value, className] entries as a description list. It omits the entries whose value is falsy. */
export const renderProperties = (...entries) =>
  createElement("dl.properties", {}, entries.filter((entry) => entry?.[1]).map(([name, value, className]) =>
    createElement("div", { class: className }, createElement("dt", {}, name), createElement("dd", {}, value))));

/** Renders text from a customer or a shop. It is marked as Korean, and bdi isolates its text direction. */
export const renderUserText = (text) => text && createElement("bdi.user-text", { lang: "ko" }, text);

/** Renders a message whose severity is "success", "warning" or "error". */
export const renderNotice = (severity, ...children) =>
  createElement(`p.notice.${severity}`, { role: severity === "error" ? "alert" : "status" }, children);

export const renderEmptyState = (title, ...hint) =>
  createElement("div.empty", {}, createElement("strong", {}, title), createElement("p", {}, hint));
