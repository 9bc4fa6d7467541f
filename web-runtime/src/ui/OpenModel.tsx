import { useEffect, useRef, useState, type ChangeEvent } from "react";
import { chosen, dropped, toZip, type UploadOptions } from "../upload";
import type { Workbench } from "../workbench";
import type { Page } from "./props";

/** Uploads the person's own model: from a dialog, or dropped anywhere on the page. */
export function OpenModel({ bench, state: { upload }, enabled }: Page & { enabled: boolean }) {
  const [options, setOptions] = useState<UploadOptions>({});
  const dropping = useDrop(bench, enabled, options);
  const dialog = useRef<HTMLDivElement>(null);
  if (!enabled) return null;

  function open({ target }: ChangeEvent<HTMLInputElement>): void {
    const files = chosen(target.files);
    target.value = "";
    dialog.current?.hidePopover();
    void bench.upload(() => toZip(files), options);
  }

  /** Ticked, the option has this value. Unticked, the importer decides. */
  const check = (option: Exclude<keyof UploadOptions, "model">, value: boolean, label: string) => (
    <label className="check">
      <input
        type="checkbox"
        checked={options[option] === value}
        onChange={({ target }) => setOptions({ ...options, [option]: target.checked ? value : undefined })}
      />
      {label}
    </label>
  );

  return (
    <>
      <button popoverTarget="open-model">Open model…</button>
      <div id="open-model" className="dialog" popover="auto" ref={dialog}>
        <h2>Open your own model</h2>
        <p>An MJCF or URDF with its meshes. You can also drop its folder or zip anywhere on the page.</p>
        <div className="options">
          {check("floating", true, "Free a URDF's base from the ground")}
          {check("floating", false, "Fix a URDF's base, even if it has wheels")}
          {check("selfCollision", false, "Let the robot's links pass through each other")}
          {check("decompose", true, "Split concave meshes into convex parts (slow)")}
        </div>
        <div className="row">
          <label className="button">
            Choose a folder
            <input type="file" ref={(input) => input?.setAttribute("webkitdirectory", "")} onChange={open} />
          </label>
          <label className="button">
            Choose a zip or files
            <input type="file" multiple onChange={open} />
          </label>
        </div>
        {upload && (
          <button
            popoverTarget="open-model"
            onClick={() => void bench.upload(() => upload.archive, { ...options, model: upload.model })}
          >
            Load the same model with these options
          </button>
        )}
      </div>
      {dropping && <div className="drop">Drop a model's folder or zip</div>}
    </>
  );
}

/** Loads what is dropped anywhere on the page. Gives whether files are hovering over it. */
function useDrop(bench: Workbench, enabled: boolean, options: UploadOptions): boolean {
  const [dropping, setDropping] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const on = (type: "dragover" | "dragleave" | "drop", handle: (event: DragEvent) => void) => {
      const listener = (event: DragEvent) => {
        // The editor takes a file that is dropped into it.
        if (event.defaultPrevented || !event.dataTransfer?.types.includes("Files")) return setDropping(false);
        // Or the browser would leave the page for the file.
        event.preventDefault();
        if (enabled) handle(event);
      };
      addEventListener(type, listener, { signal: listening.signal });
    };
    on("dragover", () => setDropping(true));
    on("dragleave", (event) => setDropping(event.relatedTarget != null));
    on("drop", (event) => {
      setDropping(false);
      const files = dropped(event.dataTransfer!);
      void bench.upload(() => toZip(files), options);
    });
    return () => listening.abort();
  }, [bench, enabled, options]);
  return dropping;
}
