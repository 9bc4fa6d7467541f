import { useState, type KeyboardEvent } from "react";
import { Channels } from "./Channels";
import { Control } from "./Control";
import { Drive } from "./Drive";
import { Pose } from "./Pose";
import { Programs } from "./Programs";
import type { Live } from "./props";

export function Sidebar(live: Live) {
  const { descriptor, offer } = live.robot;
  const [chosen, choose] = useState("Drive");
  // Kept here, so that a look at another tab does not lose what was typed.
  const [sources, setSources] = useState(new Map<string, string>());
  const source = sources.get(descriptor.profileId) ?? offer?.example ?? "";
  const setSource = (text: string) => setSources(new Map(sources).set(descriptor.profileId, text));

  const panels = new Map([
    ["Drive", <Drive key={descriptor.modelFingerprint} {...live} />],
    ["Channels", <Channels key="channels" {...live} />],
  ]);
  if (descriptor.capabilities.pose) panels.set("Pose", <Pose {...live} />);
  if (offer) panels.set("Program", <Programs {...live} {...{ offer, source, setSource }} />);
  const names = [...panels.keys()];
  const shown = panels.has(chosen) ? chosen : "Drive";

  function step({ key, currentTarget }: KeyboardEvent): void {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!by) return;
    const next = (names.indexOf(shown) + by + names.length) % names.length;
    choose(names[next]!);
    (currentTarget.parentElement!.children[next] as HTMLElement).focus();
  }

  return (
    <>
      <Control {...live} />
      <div role="tablist" aria-label="Panels">
        {names.map((name) => (
          <button
            key={name}
            role="tab"
            aria-selected={name === shown}
            tabIndex={name === shown ? 0 : -1}
            onClick={() => choose(name)}
            onKeyDown={step}
          >
            {name}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-label={shown} tabIndex={0}>
        {panels.get(shown)}
      </div>
    </>
  );
}
