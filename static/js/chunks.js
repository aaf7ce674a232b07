/** @type {Map<string, Promise<any>>} */
const openedChunks = new Map();

/**
 * @param {string} base64
 * @returns {Uint8Array<ArrayBuffer>}
 */
function decoded(base64) {
  // Browsers from before 2025 lack this function, which is many times faster.
  const { fromBase64 } = /** @type {any} */ (Uint8Array);
  if (fromBase64) return fromBase64(base64);
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/**
 * Returns the text of one of the compressed blocks at the end of the page.
 * @param {string} id
 */
export function inflate(id) {
  const { body } = new Response(decoded(document.getElementById(id)?.textContent ?? ""));
  return new Response(body?.pipeThrough(new DecompressionStream("gzip"))).text();
}

/**
 * Returns one chunk of the page's data, which is unpacked only once.
 * @param {string} name
 * @returns {Promise<any>}
 */
export function chunk(name) {
  const opened = openedChunks.get(name) ?? inflate(`data-${name}`).then(JSON.parse);
  openedChunks.set(name, opened);
  return opened;
}
