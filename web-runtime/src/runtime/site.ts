/** A robot from the files that `simrobot export --site` wrote, with no Python behind it. */
import { RuntimeError } from "../link/backend";
import type { Manifest } from "../protocol";
import type { Tab } from "./tab";

export async function openSite(tab: Tab, base: string): Promise<void> {
  async function file(name: string): Promise<ArrayBuffer> {
    const response = await fetch(new URL(name, base));
    if (!response.ok) throw new RuntimeError("DISCONNECTED", `The site lacks ${name}; publish its whole folder.`);
    return response.arrayBuffer();
  }
  const manifest = JSON.parse(new TextDecoder().decode(await file("site.json"))) as Manifest;
  let resets = 0;
  await tab.load(manifest, { base, file, start: async () => manifest.starts[++resets % manifest.starts.length]! });
}
