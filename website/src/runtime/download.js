/** Downloads of the runtime's large files. Workers and the service worker share one copy of each. */

/** Carries `{path, byteCount}`: how much of a file has arrived, whoever requested it. */
export const PROGRESS_CHANNEL = "glassnet-download-progress";

/** @param {URL | string} rootUrl */
export function getRuntimeCacheName(rootUrl) {
  return `glassnet ${rootUrl} runtime`;
}

/**
 * Return a file from Cache Storage, or else download and store it.
 * @param {URL | string} rootUrl
 * @param {string} path has a content hash in it, so a stored copy is never stale
 * @returns {Promise<Blob>}
 */
export async function loadRuntimeFile(rootUrl, path) {
  const url = new URL(path, rootUrl).href;
  // Cache Storage and locks exist only on HTTPS and localhost, and a user can block site data.
  const cache = await globalThis.caches?.open(getRuntimeCacheName(rootUrl)).catch(() => undefined);
  if (!cache) return downloadFile(url, path);
  return navigator.locks.request(url, async () => {
    const stored = await cache.match(url);
    if (stored) return stored.blob();
    const blob = await downloadFile(url, path);
    // A full disk costs offline use, but must not stop this visit.
    await cache.put(url, new Response(blob)).catch(console.warn);
    return blob;
  });
}

/**
 * @param {string} url
 * @param {string} path
 */
async function downloadFile(url, path) {
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(`${path} has HTTP status ${response.status}`);
  const channel = new BroadcastChannel(PROGRESS_CHANNEL);
  let byteCount = 0;
  const counter = new TransformStream({
    transform(chunk, controller) {
      byteCount += chunk.length;
      channel.postMessage({ path, byteCount });
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter)).blob().finally(() => channel.close());
}
