/**
 * Stores the whole site on the first visit, and serves it from Cache Storage afterwards.
 * A new build takes over once the old one's tabs are closed, so no tab mixes two versions.
 */

import { getRuntimeCacheName, loadRuntimeFile } from "./runtime/download.js";

// TypeScript cannot load the DOM's types and the service worker's in one project.
const worker = /** @type {any} */ (self);
/** @type {string} */
const rootUrl = worker.registration.scope;
const cachePrefix = `glassnet ${rootUrl} pages `;
const cacheName = cachePrefix + PRECACHE.version;
const runtimePaths = Object.values(RUNTIME_FILES).map(({ path }) => path);

async function storeSite() {
  const cache = await caches.open(cacheName);
  // Assets have a content hash in their names. Pages do not, so the HTTP cache may hold old ones.
  const requests = PRECACHE.paths.map(
    (path) => new Request(path, { cache: path.endsWith(".html") ? "no-cache" : "default" }),
  );
  await Promise.all(requests.map((request) => storeFile(cache, request)));
  await Promise.all(runtimePaths.map((path) => loadRuntimeFile(rootUrl, path)));
}

/**
 * @param {Cache} cache
 * @param {Request} request
 */
async function storeFile(cache, request) {
  const response = await fetch(request);
  if (!response.ok) throw new Error(`${request.url} has HTTP status ${response.status}`);
  // Some hosts redirect "index.html" to "./", and a navigation refuses a redirected response.
  await cache.put(request, new Response(response.body, response));
}

async function deleteOldVersions() {
  for (const name of await caches.keys()) {
    if (name.startsWith(cachePrefix) && name !== cacheName) await caches.delete(name);
  }
  const runtimeCache = await caches.open(getRuntimeCacheName(rootUrl));
  for (const request of await runtimeCache.keys()) {
    if (!runtimePaths.includes(request.url.slice(rootUrl.length)))
      await runtimeCache.delete(request);
  }
}

worker.oninstall = (/** @type {any} */ event) => event.waitUntil(storeSite());
worker.onactivate = (/** @type {any} */ event) =>
  event.waitUntil(deleteOldVersions().then(() => worker.clients.claim()));
worker.onfetch = (/** @type {any} */ event) => {
  const { origin, pathname } = new URL(event.request.url);
  const url = origin + pathname.replace(/\/$/, "/index.html");
  if (!url.startsWith(rootUrl) || !PRECACHE.paths.includes(url.slice(rootUrl.length))) return;
  event.respondWith(caches.match(url, { cacheName }).then((hit) => hit ?? fetch(event.request)));
};
