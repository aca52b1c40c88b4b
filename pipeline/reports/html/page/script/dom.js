// Builds elements. A string always becomes text, and nothing here parses markup.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 * @returns {T}
 */
export function fill(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  for (const child of children) element.append(child);
  return element;
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, children = []) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, children = []) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * A name whose lines break at its slashes.
 * @param {string} name
 * @param {Attributes} attributes
 */
export function code(name, attributes = {}) {
  const parts = name.split(/(?<=\/)/).flatMap((part) => [part, html("wbr")]);
  return html("code", attributes, parts);
}

/**
 * The element that the page's markup promises.
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function find(parent, selector, type) {
  const found = parent.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * An attribute of the event's target, or of the nearest element around it that has one.
 * @param {Event} event
 * @param {string} name
 * @returns {string | undefined}
 */
export function attributeAt(event, name) {
  const holder = event.target instanceof Element ? event.target.closest(`[${name}]`) : null;
  return holder?.getAttribute(name) ?? undefined;
}
