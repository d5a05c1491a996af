// Keeps a view's tries: each in the browser's history, and the last in its storage too.

export class Tries {
  #view;

  /** @param {string} view */
  constructor(view) {
    this.#view = view;
  }

  /** This tab's last try, or else that of any tab. */
  last() {
    const key = `ldsperf.${this.#view}`;
    return new URLSearchParams(sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? "");
  }

  /**
   * Stores a try, and reports whether there was room.
   * @param {URLSearchParams} values
   */
  store(values) {
    const key = `ldsperf.${this.#view}`;
    try {
      for (const storage of [sessionStorage, localStorage]) {
        storage.removeItem(key); // so that a failure cannot bring an older try back
        storage.setItem(key, String(values));
      }
      return true;
    } catch {
      return false;
    }
  }

  /**
   * Puts a try in the URL. It takes the place of one that is not worth going back to, such as a half-typed formula.
   * @param {URLSearchParams} values
   */
  add(values) {
    const hash = `#${this.#view}?${values}`;
    if (hash === location.hash) return;
    history[history.state?.isKept ? "pushState" : "replaceState"]({ isKept: false }, "", hash);
  }

  /**
   * Changes the present try.
   * @param {URLSearchParams} values
   */
  amend(values) {
    history.replaceState(history.state ?? { isKept: false }, "", `#${this.#view}?${values}`);
  }

  /** Makes the present try one that Back returns to. */
  keep() {
    history.replaceState({ isKept: true }, "");
  }
}
