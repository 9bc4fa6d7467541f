import { useRef, type ChangeEvent } from "react";
import type { Catalog, Descriptor } from "../protocol";
import { chosen, toZip } from "../upload";
import type { Workbench } from "../workbench";

interface Props {
  bench: Workbench;
  catalog: Catalog;
  descriptor: Descriptor;
  busy: boolean;
  floating: boolean;
  setFloating: (floating: boolean) => void;
}

/** Which robot is served, with which task and controller. */
export function Chooser({ bench, catalog, descriptor, busy, floating, setFloating }: Props) {
  const { profileId, task, controller, capabilities } = descriptor;
  // A model file, which alone can be posed, may have the id of a registered robot and is still not that one.
  const known = capabilities.pose ? undefined : catalog.robots.find(({ name }) => name === profileId);
  const menu = useRef<HTMLDivElement>(null);

  function upload({ target }: ChangeEvent<HTMLInputElement>): void {
    const files = chosen(target.files);
    target.value = "";
    menu.current?.hidePopover();
    void bench.upload(() => toZip(files), floating);
  }

  const list = (
    label: string,
    value: string,
    blank: string | null,
    names: string[],
    pick: (name: string | null) => unknown,
  ) => (
    <label>
      {label}
      <select aria-label={label} value={value} onChange={({ target }) => busy || pick(target.value || null)}>
        {blank != null && <option value="">{blank}</option>}
        {names.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
  const robots = catalog.robots.map(({ name }) => name);

  return (
    <div className="chooser">
      {list("Robot", known?.name ?? "", known ? null : `${profileId} (file)`, robots, (robot) =>
        bench.choose({ robot: robot! }),
      )}
      {!!known?.tasks.length &&
        list("Task", task ?? "", "none", known.tasks, (name) =>
          bench.choose({ robot: known.name, task: name, controller }),
        )}
      {!!known?.controllers.length &&
        list("Controller", controller ?? "", "none", known.controllers, (name) =>
          bench.choose({ robot: known.name, task, controller: name }),
        )}
      <button popoverTarget="open-model">Open model…</button>
      <div id="open-model" className="dialog" popover="auto" ref={menu}>
        <h2>Open your own model</h2>
        <p>An MJCF or URDF with its meshes. You can also drop its folder or zip anywhere on the page.</p>
        <label className="check">
          <input type="checkbox" checked={floating} onChange={({ target }) => setFloating(target.checked)} />
          Free a URDF's base from the ground
        </label>
        <div className="row">
          <label className="button">
            Choose a folder
            <input type="file" ref={(input) => input?.setAttribute("webkitdirectory", "")} onChange={upload} />
          </label>
          <label className="button">
            Choose a zip or files
            <input type="file" multiple onChange={upload} />
          </label>
        </div>
      </div>
    </div>
  );
}
