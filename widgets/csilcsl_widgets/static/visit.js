// Tells a served page's visitor why it waits or has ended, and tells the server when they leave.
import { connection } from "./connection.js";
import { followTheme } from "./theme.js";

const VISIT = document.body.dataset.visit;
const [WAITING_MS, OPEN_MS, PATIENCE_MS] = [1000, 4000, 5000];
// An action that has had no answer for so long, from a server that does answer, went down a dead line.
const STALLED_MS = 60000;
const WAY_BACK =
  "Reloading starts a new one, and brings back the study in this page’s address. Files that you uploaded must be opened again.";

const WAITS = {
  compiling: () => ["Compiling for this computer", "This happens on the first start only, and takes up to a minute."],
  queued: ({ ahead }) => [
    "Starting your session",
    ahead ? `${ahead} ${ahead === 1 ? "visitor is" : "visitors are"} ahead of you. Reloading would lose your place.` : "You are next.",
  ],
  starting: () => ["Starting your session", "This takes a few seconds."],
};
const ENDS = {
  idle: ({ minutes }) => `It was not used for ${minutes} ${minutes === 1 ? "minute" : "minutes"}, so it made room for others.`,
  silent: () => "The server lost touch with this page, perhaps while your device slept.",
  left: () => "This page was left.",
  failed: () => "Its Python process stopped, perhaps for lack of memory.",
  unknown: () => "The server was restarted, or this browser refuses its cookie.",
};

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** Returns the dialog, which can be closed to look at the page's last state. */
function showDialog(title, ...paragraphs) {
  const dialog = element("dialog", { className: "csi csi-notice-card", ariaLabel: title, onclose: () => dialog.remove() });
  dialog.append(
    element("h1", { textContent: title }),
    ...paragraphs.map((textContent) => element("p", { textContent })),
    element("button", { textContent: "Reload", className: "csi-primary", onclick: () => location.reload() }),
    element("button", { textContent: "Look at the page", onclick: () => dialog.close() }),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

function showWait(texts) {
  document.querySelectorAll("#loading :is(h1, p)").forEach((node, i) => {
    if (node.textContent !== texts[i]) node.textContent = texts[i];
  });
}

/** Null if the server does not answer. */
async function fetchNews() {
  try {
    const answer = await fetch(VISIT, { signal: AbortSignal.timeout(PATIENCE_MS) });
    return answer.status === 404 ? { state: "unknown" } : await answer.json();
  } catch {
    return null;
  }
}

function askFirst(event) {
  if (!document.querySelector("[data-unsaved]")) return;
  event.preventDefault();
  // The later listeners, Voilà's among them, end the kernel, and the user may yet choose to stay.
  event.stopImmediatePropagation();
}

const CUT = [
  "The server does not answer",
  "It has been stopped, or your network is down. This message goes away when the page works again. Clicks made meanwhile are dropped, unless one was already on its way.",
];

async function followVisit() {
  let [misses, notice, dialog, wake] = [0, CUT, null, () => {}];
  function tell() {
    if (dialog?.open && dialog.ariaLabel === notice[0]) return;
    dialog?.remove();
    dialog = showDialog(...notice);
  }
  // The first word of a cut waits for the news, which may be that the visit has ended.
  connection.addEventListener("cut", () => (dialog ? tell() : wake()));
  connection.addEventListener("mended", () => (dialog = dialog?.remove()));
  for (;;) {
    const news = await fetchNews();
    misses = news ? 0 : misses + 1;
    if (news?.state in ENDS) {
      notice = ["This session has ended", ENDS[news.state](news), WAY_BACK];
      removeEventListener("beforeunload", askFirst);
      connection.cut();
      return tell();
    }
    const { waitingSince } = connection;
    if (misses > (waitingSince ? 0 : 1) || (waitingSince && Date.now() - waitingSince > STALLED_MS)) connection.cut();
    if (connection.isCut && !dialog) tell();
    if (connection.isCut && news) connection.mend();
    if (news?.state in WAITS) showWait(WAITS[news.state](news));
    const calm = news?.state === "open" && !connection.isCut;
    await new Promise((resume) => setTimeout((wake = resume), calm ? OPEN_MS : WAITING_MS));
  }
}

followTheme();
if (VISIT) {
  addEventListener("beforeunload", askFirst);
  // A reload fires only the first before it asks for a place, and a phone fires only the second.
  for (const event of ["beforeunload", "pagehide"]) addEventListener(event, () => navigator.sendBeacon(VISIT));
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  followVisit();
}
