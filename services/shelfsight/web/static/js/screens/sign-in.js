// Asks for a token.

import { field } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { signIn } from "../session.js";

const REFUSALS = {
  401: "This token does not work. It may be cut short, expired or revoked.",
  403: "This token is a camera's. It can send photos, and cannot sign in.",
};

export function signInScreen() {
  document.title = "Sign in · shelfsight";
  const problem = h("p.problem", { role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    // A chat or a mail may have broken the line, or left unseen characters in it.
    signIn(new FormData(event.target).get("token").replace(/[^!-~]/g, "")).catch((error) =>
      fill(problem, (error.message.startsWith("token:") && REFUSALS[error.status]) || error.message),
    );
  };
  return h(
    "main.sign-in",
    h(".brand", h("img", { src: "static/logo.svg", alt: "" }), "shelfsight"),
    h(
      "form.card",
      { onsubmit },
      h("div", h("h1", "Sign in"), h("p.muted", "Paste the token that you were given.")),
      field("Token", { name: "token", type: "password", required: true, autocomplete: "current-password" }),
      problem,
      h("button.button.primary", "Sign in"),
    ),
    h("small", "Whoever runs this server makes one with ", h("code", "shelfsight tokens create"), "."),
  );
}
