/** What passes between the page and its Worker. */
import type { Input } from "../protocol";
import type { Address, BackendEvent, Call, ErrorCode, Program } from "./backend";

export type Kind = "native" | "browser" | "site";
export type Question = { type: "call"; call: Call } | { type: "run"; program: Program | null };

export type ToWorker =
  | { type: "start"; kind: Kind; address: Address }
  | { type: "input"; input: Input }
  | { type: "slider"; channel: string; value: number | null }
  | { type: "visibility"; hidden: boolean }
  | (Question & { id: number });

export type FromWorker =
  /** `at` is the Worker's clock in ms, which a busy page does not distort. */
  | { type: "event"; event: BackendEvent; at: number }
  | { type: "result"; id: number; result: unknown }
  | { type: "error"; id: number; code: ErrorCode; message: string };
