// Who is signed in, and what they may do. The server checks again; this only keeps useless buttons out of sight.

import { request } from "./api.js";

const ROLES = ["read", "label", "admin"];

/** `name` is empty where no token is asked for, and `stores` where the token reaches all. */
export const session = { name: "", role: "read", companies: [], stores: [] };

export async function loadSession() {
  Object.assign(session, await request("api/session"));
}

export function can(role) {
  return ROLES.indexOf(session.role) >= ROLES.indexOf(role);
}

/** For what belongs to the whole company, such as its catalogue. */
export function canEverywhere(role) {
  return can(role) && !session.stores.length;
}

export async function signIn(token) {
  await request("api/session", { method: "POST", headers: { Authorization: `Bearer ${token}` } });
  location.reload();
}

export async function signOut() {
  await request("api/session", { method: "DELETE" });
  location.replace(location.pathname);
}
