import { createRoot } from "react-dom/client";
import { Devices } from "./input/devices";
import { watchKeyboard } from "./input/keyboard";
import { warnBeforeLeaving } from "./saving";
import { App } from "./ui/App";
import "./ui/style.css";
import { Workbench } from "./workbench";

/** The token lives only in memory: not in the address bar, the history or any storage. */
function takeToken(): string | null {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) history.replaceState(null, "", location.pathname + location.search);
  return token;
}

const bench = new Workbench(new URL(".", location.href).href);
const devices = new Devices(bench);
watchKeyboard(bench, devices);
warnBeforeLeaving(bench);
// Opening the link in a tab that shows the page changes only the fragment.
addEventListener("hashchange", () => {
  const token = takeToken();
  if (token) void bench.connect(token);
});
void bench.connect(takeToken());
createRoot(document.getElementById("root")!).render(<App bench={bench} devices={devices} />);
