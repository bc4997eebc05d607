// The app's own screen. src/screen.rs says what it is given, and what it may ask for.

const element = (id) => document.getElementById(id);
const ask = (request) => window.__TAURI_INTERNALS__.invoke("ask", { request });
const [core, keys] = [element("core"), element("keys")];
const START_LABELS = { unchosen: "Start", starting: "Starting…", running: "Restart", stopped: "Start again" };
let shown;

window.draw = (view) => {
  // The fields are filled once, so that news of the child does not undo what is being typed.
  if (!shown) {
    core.elements.core.value = view.core;
    core.elements.gateway.value = view.gateway ?? "";
    for (const [name, key] of Object.entries(view.keys)) keys.elements[name].value = key;
  }
  const isNewState = shown?.state !== view.state;
  shown = view;
  element("title").textContent = view.title;
  element("detail").textContent = view.detail;
  element("log").textContent = view.detail && `The log is ${view.log}`;
  element("key-note").textContent = view.keyNote;
  element("found").hidden = view.state !== "found";
  core.hidden = view.state === "found";
  element("start").textContent = START_LABELS[view.state];
  element("start").disabled = view.state === "starting";
  drawPairing();
  document.body.hidden = false;
  if (isNewState && view.state !== "running") element("start").focus();
};

function drawPairing() {
  const isRemote = core.elements.core.value === "remote";
  element("pairing").hidden = !isRemote;
  core.elements.code.required = isRemote && !shown.paired;
  element("pairing-note").textContent = shown.paired
    ? "This computer is paired. Enter a code only to pair it again."
    : "Run “jarvis pair” at the Core, and paste what it prints.";
}

core.addEventListener("change", drawPairing);
core.addEventListener("submit", (event) => {
  event.preventDefault();
  ask({ ask: "start", ...Object.fromEntries(new FormData(core)) });
  core.elements.code.value = "";
});
keys.addEventListener("submit", (event) => {
  event.preventDefault();
  ask({ ask: "set_keys", keys: Object.fromEntries(new FormData(keys)) });
});
ask({ ask: "draw" });
