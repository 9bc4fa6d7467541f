import type { ErrorBody } from "../protocol";
import { RuntimeError, type Address } from "./backend";

/** Ask the bridge for a route under `/api/control/v1`. Any failure is a `RuntimeError`. */
export async function request(address: Address, route: string, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  headers.set("Authorization", `Bearer ${address.token}`);
  let response: Response;
  try {
    response = await fetch(new URL(`api/control/v1/${route}`, address.base), { ...init, headers });
  } catch {
    throw new RuntimeError("DISCONNECTED", "The bridge does not answer. Is simrobot serve still running?");
  }
  if (response.ok) return response;
  const { error } = (await response.json()) as ErrorBody;
  throw new RuntimeError(error.code, error.message);
}
