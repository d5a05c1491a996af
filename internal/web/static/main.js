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
    panel.section.hidden = panel !== current;
    if (panel === current) document.title = `${link.textContent} · ldsperf`;
  }
  current.open(new URLSearchParams(query.join("?")));
}

const unready = find(document, "#unready");
try {
  const { targets } = await request("/targets");
  const panels = Object.entries({ access, layout, kernel, schedule }).map(([name, view]) => new Panel(name, view, targets));
  unready.remove();
  addEventListener("hashchange", () => route(panels));
  route(panels);
} catch (error) {
  unready.textContent = String(error);
}
