/** The person's work: the editor's text, files to save, and the warning before either is dropped. */
import type { Workbench } from "./workbench";

const KEY = "simrobot.python";

/** The editor's text, once it differs from the example. `saved` says that a file holds this very text. */
export interface Draft {
  text: string;
  name: string;
  saved: boolean;
}

/** This tab's own draft, or else the last that any tab had. */
export function restoreDraft(): Draft | undefined {
  try {
    const { text, name, saved } = JSON.parse(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY)!) as Draft;
    return typeof text === "string" ? { text, name, saved } : undefined;
  } catch {
    return undefined; // There is none, or the browser allows no storage.
  }
}

export function storeDraft(draft: Draft | undefined): void {
  try {
    for (const storage of [sessionStorage, localStorage]) {
      if (draft) storage.setItem(KEY, JSON.stringify({ formatVersion: 1, ...draft }));
      else storage.removeItem(KEY);
    }
  } catch {
    // With no storage the draft lasts as long as the page, which warns before it goes.
  }
}

export function download(name: string, type: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function saveDraft(bench: Workbench, draft: Draft): void {
  download(draft.name, "text/x-python", draft.text);
  bench.setDraft({ ...draft, saved: true });
}

export function warnBeforeLeaving(bench: Workbench): void {
  addEventListener("beforeunload", (event) => {
    const { draft, robot, earlier } = bench.state;
    if (draft?.saved === false || robot?.telemetry.unsaved || earlier?.unsaved) event.preventDefault();
  });
}
