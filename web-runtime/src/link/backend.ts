/**
 * What the page needs from a runtime. A back end lives in the page's Worker, beside manual control, so that slow
 * drawing delays neither.
 */
import type * as P from "../protocol";

export type Values = Record<string, number>;
export type ErrorCode = P.ErrorDetail["code"];
export type Owner = P.Claim["owner"];

/** The calls of `simrobot.protocol.calls` that the page makes. */
export type Call = P.Claim | P.Release | P.Act | P.Step | P.Reset | P.Halt | P.Play | P.SetGrant | P.Push;

interface Results {
  claim: P.Identity;
  act: P.ActionResult;
  step: P.StepResult;
  reset: P.Observation;
}
export type Result<C extends Call> = C["op"] extends keyof Results ? Results[C["op"]] : unknown;

/** A refusal, with a message fit to show. */
export class RuntimeError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** A controller to run in the tab: Python source, or an ONNX policy by its offered name or as a file's bytes. */
export type Program = { owner: "python"; source: string } | { owner: "policy"; policy: string | ArrayBuffer };

/** The programs that a back end can run for the present robot. */
export interface Offer {
  /** What the Python editor starts with. */
  example: string;
  policies: string[];
  /** What steers a policy: the profile's command channels and their bindings. */
  commands: P.ActionChannel[];
  keys: P.KeyBinding[];
}

export type BackendEvent =
  /** A new session. `scene` is in the form of `simrobot.protocol.view.Scene`; null where there is nothing to draw. */
  | { type: "robot"; descriptor: P.Descriptor; scene: ArrayBuffer | null; offer?: Offer }
  /** `inputRead`: a teleoperator is reading `GET /input`, so keys are not for manual control. */
  | { type: "status"; status: P.Status; inputRead: boolean }
  /** This page's manual lease began or ended. `interrupted`: not by its own release, but by a Stop for instance. */
  | { type: "driving"; driving: boolean; interrupted: boolean }
  /** At up to 30 Hz while anything changes, and once after each `robot`. */
  | { type: "view"; view: P.View }
  /** A program's output. An error's `line` counts from 1 in the editor. */
  | { type: "output"; text: string; error: boolean; line?: number }
  /** Something went wrong that the person should know of; the back end carries on. */
  | { type: "notice"; message: string }
  /** The back end is gone for good. */
  | { type: "closed"; reason: string };

export interface Backend {
  /** Rejects with a `RuntimeError`. */
  call<C extends Call>(call: C): Promise<Result<C>>;
  /** The keys and gamepad, on each change and every 100 ms while anything is held down. */
  input(input: P.Input): void;
  /** The page was hidden or shown. */
  visibility?(hidden: boolean): void;
  /** Claim for the program's owner and start it, or with null end it. Resolves once it runs. */
  run?(program: Program | null): Promise<void>;
}

export interface Address {
  /** The page's folder, ending in a slash: the bridge, or a static site. */
  base: string;
  /** Null on a static site. */
  token: string | null;
}

export type OpenBackend = (address: Address, emit: (event: BackendEvent) => void) => Backend | Promise<Backend>;
