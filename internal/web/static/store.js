// Keeps the Kernel view's files in the browser, since they are too long for a URL.

const mostBytes = 256 << 20, mostFiles = 2000;

/**
 * An id starts with the time, and then has the size. So the keys alone say which files to drop.
 * @param {string} name
 * @param {string | Blob} content
 * @returns {KernelFile}
 */
export function newFile(name, content) {
  const size = typeof content === "string" ? content.length : content.size;
  const id = [Date.now(), size, crypto.getRandomValues(new Uint32Array(1))[0]].map((part) => part.toString(36)).join("-");
  return { id, name, content };
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function done(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/** @param {IDBTransactionMode} mode */
async function files(mode) {
  if (!database) {
    const opening = indexedDB.open("ldsperf", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("files", { keyPath: "id" });
    database = done(opening);
  }
  return (await database).transaction("files", mode).objectStore("files");
}

/**
 * @param {string} id
 * @returns {Promise<KernelFile | undefined>}
 */
export async function load(id) {
  return done((await files("readonly")).get(id));
}

/**
 * Stores a file, and drops the oldest ones that leave no room for it.
 * @param {KernelFile} file
 */
export async function save(file) {
  const store = await files("readwrite");
  store.put(file);
  let bytes = 0;
  (await done(store.getAllKeys())).toReversed().forEach((id, newer) => {
    bytes += parseInt(String(id).split("-")[1], 36);
    if (id !== file.id && (bytes > mostBytes || newer >= mostFiles)) store.delete(id);
  });
  // A lack of room shows only when the transaction ends.
  await new Promise((resolve, reject) => {
    store.transaction.oncomplete = resolve;
    store.transaction.onabort = () => reject(store.transaction.error);
  });
}
