import { ROOT_URL } from "./paths.js";

/** Register the service worker, which stores the whole site. It needs HTTPS or localhost. */
export function enableOfflineUse() {
  navigator.serviceWorker?.register(new URL("service-worker.js", ROOT_URL)).catch(console.warn);
}
