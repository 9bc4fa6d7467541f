/** The simulator in the page's Worker: for a bridge with `--backend browser`, or on a static site. */
import type { OpenBackend } from "../link/backend";
import { serveBridge } from "./bridge";
import { openSite } from "./site";
import { Tab } from "./tab";

export const open: OpenBackend = async (address, emit) => {
  const tab = new Tab(emit);
  if (address.token == null) await openSite(tab, address.base);
  else serveBridge(tab, address, emit);
  return tab;
};
