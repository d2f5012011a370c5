/** The site's root, wherever it is hosted. Every bundle is in `assets/`, one level below it. */
export const ROOT_URL = new URL("..", import.meta.url);
