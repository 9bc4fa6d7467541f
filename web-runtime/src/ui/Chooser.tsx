import { useState, type KeyboardEvent } from "react";
import type { Catalog, Choice, Descriptor } from "../protocol";
import type { Page } from "./props";

/** The keys that open a list or leave it. On a closed list, the others would pick from it, and so load a model. */
const HARMLESS = /^(Tab|Enter|Escape|F\d+| )$/;

/** The registered robot that is being served, if it is one. A model file may only have the id of one. */
export function registered({ profileId, capabilities }: Descriptor, catalog: Catalog | undefined) {
  return capabilities.pose ? undefined : catalog?.robots.find(({ name }) => name === profileId);
}

/** Which robot is served, in which scene, and with which task and controller. */
export function Chooser({ bench, state, catalog, descriptor }: Page & { catalog: Catalog; descriptor: Descriptor }) {
  const { profileId, scene, task, controller, capabilities, modelFingerprint } = descriptor;
  const known = registered(descriptor, catalog);
  const upload = state.upload?.modelFingerprint === modelFingerprint ? state.upload : undefined;
  const scenes = catalog.scenes.map(({ name }) => name);
  // A task brings its own scene, unless the person has picked this one.
  const [pickedScene, setPickedScene] = useState<string | null>(null);
  const busy = state.busy != null;

  function change(parts: Partial<Choice>): void {
    void bench.choose({ robot: profileId, scene, task, controller, ...parts });
  }

  function pickRobot(robot: string | null): void {
    const { preferredController } = catalog.robots.find(({ name }) => name === robot)!;
    void bench.choose({ robot: robot!, controller: preferredController });
  }

  function pickScene(name: string | null): void {
    setPickedScene(name);
    change({ scene: name });
  }

  return (
    <>
      <List
        label="Robot"
        value={known?.name ?? `${profileId} (file)`}
        names={catalog.robots.map(({ name }) => name)}
        busy={busy}
        onPick={pickRobot}
      />
      {upload && upload.models.length > 1 && (
        <List
          label="Model"
          value={upload.model}
          names={upload.models}
          busy={busy}
          onPick={(model) => void bench.upload(() => upload.archive, { ...upload.options, model: model! })}
        />
      )}
      {known && capabilities.view && (
        <List label="Scene" value={scene ?? "its own"} names={scenes} busy={busy} onPick={pickScene} />
      )}
      {!!known?.tasks.length && (
        <List
          label="Task"
          value={task}
          names={known.tasks}
          optional
          busy={busy}
          onPick={(name) => change({ task: name, scene: scene === pickedScene ? scene : null })}
        />
      )}
      {!!known?.controllers.length && (
        <List
          label="Controller"
          value={controller}
          names={known.controllers}
          optional
          busy={busy}
          onPick={(name) => change({ controller: name })}
        />
      )}
    </>
  );
}

interface ListProps {
  label: string;
  /** It is shown even where it is not among the names, as a file's is not. */
  value: string | null | undefined;
  names: string[];
  optional?: boolean;
  busy: boolean;
  onPick: (name: string | null) => void;
}

function List({ label, value, names, optional, busy, onPick }: ListProps) {
  function ignoreUnlessHarmless(event: KeyboardEvent): void {
    if (!HARMLESS.test(event.key) && !event.altKey && !event.ctrlKey && !event.metaKey) event.preventDefault();
  }

  return (
    <label>
      <span>{label}</span>
      <select
        aria-label={label}
        value={value ?? ""}
        onKeyDown={ignoreUnlessHarmless}
        onChange={({ target }) => {
          target.blur();
          if (!busy) onPick(target.value || null);
        }}
      >
        {optional && <option value="">none</option>}
        {value && !names.includes(value) && <option value={value}>{value}</option>}
        {names.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}
