// Shows the view that the URL names, as in #access?address=16*lane.

import { access } from "./access.js";
import { request } from "./api.js";
import { find } from "./dom.js";
import { kernel } from "./kernel.js";
import { layout } from "./layout.js";
import { Panel } from "./panel.js";
import { schedule } from "./schedule.js";

/** @param {Panel[]} panels */
function route(panels) {
  const [name, ...query] = location.hash.slice(1).split("?");
  const current = panels.find((panel) => panel.name === name) ?? panels[0];
  for (const panel of panels) {
    const link = find(document, `nav a[href="#${panel.name}"]`);
    link.ariaCurrent = panel === current ? "page" : null;
    if (panel !== current && !panel.section.hidden) panel.leave();
    panel.section.hidden = panel !== current;
    if (panel === current) document.title = `${link.textContent} · ldsperf`;
  }
  current.open(new URLSearchParams(query.join("?")));
  return current;
}

const unready = find(document, "#unready");
try {
  const { targets } = await request("/targets");
  const panels = Object.entries({ kernel, layout, access, schedule }).map(([name, view]) => new Panel(name, view, targets));
  unready.remove();
  addEventListener("hashchange", () => {
    // Every entry that the page has shown has a state. After Back and Forward, the browser restores the place itself.
    const isNew = history.state === null;
    const { section } = route(panels);
    if (isNew) scrollTo(0, 0);
    if (isNew || !section.contains(document.activeElement)) find(section, "h2").focus({ preventScroll: true });
  });
  route(panels);
} catch (error) {
  unready.textContent = String(error);
}
