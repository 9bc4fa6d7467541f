import { createRoot } from "react-dom/client";
import { watchInput } from "./input";
import { App } from "./ui/App";
import { AskForLink } from "./ui/AskForLink";
import "./ui/style.css";
import { Workbench } from "./workbench";

const tokenInAddress = () => new URLSearchParams(location.hash.slice(1)).get("token");

// The token lives only in memory: not in the address bar, the history or any storage.
const token = tokenInAddress();
if (token) history.replaceState(null, "", location.pathname + location.search);
// Opening the link in a tab that shows the page changes only the fragment.
addEventListener("hashchange", () => tokenInAddress() && location.reload());

const base = new URL(".", location.href).href;
const root = createRoot(document.getElementById("root")!);
if (token || (await fetch(new URL("site.json", base), { method: "HEAD" })).ok) {
  const bench = new Workbench({ base, token });
  watchInput(bench);
  void bench.connect();
  root.render(<App bench={bench} />);
} else {
  root.render(<AskForLink />);
}
